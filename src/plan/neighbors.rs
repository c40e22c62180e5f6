//! The default for a Shannon dependence in few columns, which the wide methods also end in.

use std::sync::Arc;

use super::rivals::Fitted;
use crate::methods::{Counts, ExtrapolatedKsg, KsgView};
use crate::numeric::random::Random;
use crate::prepare::{Folds, Profiled, Scores, strata};
use crate::runtime::is_on;
use crate::sample::{Sample, Sides};

/// KSG on every column as a number, or within the sides' strata if that shows more.
pub(super) fn by_ksg(scores: Scores, folds: &Folds) -> Fitted<'static> {
    let has_strata = scores.exact.is_some();
    // One smooth column against strata needs no other view.
    let is_simple = has_strata && scores.smooth.axes.len() <= 2 && scores.smooth.sides.given == 0;

    let scores = Arc::new(scores);
    let fitted = |view| {
        Fitted::of(ExtrapolatedKsg {
            scores: scores.clone(),
            folds: folds.clone(),
            view,
        })
    };
    if is_simple {
        return fitted(KsgView::Strata { anchor: None });
    }

    let smooth = fitted(KsgView::Smooth);
    let anchor = Some(smooth.fit.value);
    let exact =
        (has_strata && is_on("KSG within strata")).then(|| fitted(KsgView::Strata { anchor }));
    // Its excess over the smooth value has been shrunk already.
    exact
        .filter(|exact| exact.fit.value > smooth.fit.value)
        .unwrap_or(smooth)
}

/// For independent rows.
pub(super) fn of_rows(
    rows: Sample<'static>,
    labels: &[bool],
    sides: Sides,
    random: Random,
) -> Fitted<'static> {
    let folds = Folds::none(rows.len());
    let profiled = Profiled::new(rows, labels);
    let strata = strata::choose(&profiled, &profiled.sample, &sides);
    if strata.is_exact.contains(&false) {
        return by_ksg(
            Scores::new(&profiled, &sides, &strata, folds.rows_each(), random),
            &folds,
        );
    }
    Fitted::of(Counts::of_dependence(profiled.sample, sides, folds, 1.0))
}
