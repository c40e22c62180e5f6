"""The parts of mqtt_service.py."""
