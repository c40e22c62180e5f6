//! Format 2. Once released these types are frozen: postcard reads fields and variants by position.
//! What has not changed since format 1 keeps its types.

pub mod estimate;
pub mod monitor;
pub mod stream;
