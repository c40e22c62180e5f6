//! Switches for `benches/ablation.py`, which measures what each rule of the default earns.

/// Whether a rule applies. It always does, unless the crate is built with the feature `ablation`
/// and the variable `INFOSTREAM_WITHOUT` names it.
#[inline(always)]
pub(crate) fn is_on(rule: &str) -> bool {
    let is_named = |names: String| names.split(',').any(|name| name == rule);
    !(cfg!(feature = "ablation") && std::env::var("INFOSTREAM_WITHOUT").is_ok_and(is_named))
}
