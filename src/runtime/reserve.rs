//! Asking the system whether it would grant some memory.

use std::hint::black_box;

/// Linux refuses any one request for more than the machine has. An estimate errs high, so it is
/// asked for in pieces, and only a limit on the whole refuses it.
const PIECE_BYTES: usize = 1 << 30;

/// Reserves so many bytes and gives them back untouched, which takes tens of microseconds.
pub(super) fn can_reserve(bytes: usize) -> bool {
    let mut pieces = Vec::new();
    for start in (0..bytes).step_by(PIECE_BYTES) {
        let size = PIECE_BYTES.min(bytes - start);
        let mut piece = Vec::<u8>::new();
        if piece.try_reserve_exact(size).is_err() {
            return false;
        }
        // The compiler may otherwise remove an allocation that nothing uses.
        pieces.push(black_box(piece));
    }
    true
}
