//! Format 1, as release 0.1.0 wrote it. These types are frozen: postcard reads fields and variants
//! by position, so none may be added, removed or moved, even if nothing uses it.
#![allow(dead_code)]

pub mod monitor;
pub mod query;
pub mod sample;
pub mod stream;
