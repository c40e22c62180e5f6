//! Conversions between a working enum and a stored one.

/// Converts both ways between enums with the same fieldless variants. A variant that one of them
/// gains fails to compile until the other has it too.
macro_rules! same_variants {
    ($working:ty, $stored:ty: $($variant:ident),+) => {
        same_variants!($working => $stored: $($variant),+);
        same_variants!($stored => $working: $($variant),+);
    };
    ($from:ty => $to:ty: $($variant:ident),+) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                type Source = $from;
                match value {
                    $(Source::$variant => Self::$variant),+
                }
            }
        }
    };
}
pub(super) use same_variants;
