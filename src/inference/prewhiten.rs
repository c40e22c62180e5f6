//! Taking out of each side of a test what its own past, a trend and its group explain.
//!
//! Slow series seem related whatever they are, but what is new in each row does not. If either side
//! has no autocorrelation, the other's does no harm, and nothing is taken out.

use super::features::Features;
use super::tuning::{
    CONDITION_LAGS, LAGGED_WAVES, RECENT_SHARE, SCORED_WAVES, SERIAL_LAGS, SERIAL_PVALUE,
    SERIAL_WAVE_LAGS, SIDE_FEATURES, TREND_DEGREES, WANDERING_ROWS, WANDERING_SHARE,
};
use crate::linalg::Columns;
use crate::numeric::lanes::dot;
use crate::regression::statistic::RowDependence;
use crate::regression::tuning::FREE_SHARE;
use crate::regression::{Predictor, Residuals, Span};
use crate::runtime::parallel;
use crate::sample::RowOrder;
use crate::stats::best_first;

/// The regression whose residuals each side is tested on.
pub(super) struct Whitened<'a> {
    /// The rows that are left: all of them, or all but the first of each group.
    pub rows: Vec<usize>,
    pub spans: [Span<'a>; 2],
    pub order: Order,
}

/// What the order of the rows turned out to mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Order {
    Independent,
    /// The table is sorted by one side, and the other is autocorrelated.
    Sorted,
    Series,
}

#[derive(Clone, Copy, PartialEq)]
enum PastTerm {
    Lag(usize),
    /// Every lag up to one. A cycle in noise is faint at each.
    LagsUpTo(usize),
    LagOfWaves(usize),
    /// A curve in the time since the group began.
    Trend {
        degree: usize,
    },
    Groups,
    /// A mean of the recent past.
    Recent,
    LagOfConditions(usize),
}

/// The rows that have a row before them in their group.
struct LaggedRows {
    rows: Vec<usize>,
    /// How many rows before each one its group began.
    ages: Vec<usize>,
    groups: Vec<u32>,
    trends: Columns<'static>,
    /// The conditions, on these rows.
    conditions: Span<'static>,
    /// Their columns on all the rows.
    condition_columns: Columns<'static>,
}

/// The columns of one side that may be lagged.
struct PastColumns<'a> {
    timeline: &'a LaggedRows,
    features: &'a Features,
    plain: Columns<'static>,
    waves: Columns<'static>,
}

/// `groups` holds each row's group, and `conditions` is the regression on the conditions.
pub(super) fn whiten<'a>(
    sides: &[Features; 2],
    conditions: &Span<'a>,
    groups: &[u32],
    order: RowOrder,
) -> Whitened<'a> {
    let timeline = match order {
        RowOrder::Independent => None,
        RowOrder::Auto | RowOrder::Series => LaggedRows::new(groups, conditions),
    };
    let found = timeline.and_then(|timeline| {
        let (spans, order) = timeline.regressions(sides, order == RowOrder::Series)?;
        Some(Whitened {
            rows: timeline.rows,
            spans,
            order,
        })
    });
    found.unwrap_or_else(|| Whitened {
        rows: (0..groups.len()).collect(),
        spans: [conditions.clone(), conditions.clone()],
        order: Order::Independent,
    })
}

impl LaggedRows {
    /// `None` if the groups are so short that few rows have a past.
    fn new(groups: &[u32], conditions: &Span) -> Option<Self> {
        let runs = groups.chunk_by(|a, b| a == b);
        let ages = runs.flat_map(|run| 0..run.len()).enumerate();
        let (rows, ages): (Vec<usize>, Vec<usize>) = ages.filter(|&(_, age)| age > 0).unzip();
        if rows.len() as f64 <= FREE_SHARE * groups.len() as f64 {
            return None;
        }

        let times: Vec<f64> = ages.iter().map(|&age| age as f64).collect();
        Some(Self {
            trends: Predictor::new(&times, false).functions(TREND_DEGREES[2]),
            groups: rows.iter().map(|&row| groups[row]).collect(),
            conditions: conditions.select(&rows),
            condition_columns: conditions.columns().copied(),
            rows,
            ages,
        })
    }

    /// Each side's regression, or `None` if the rows are independent.
    fn regressions(
        &self,
        sides: &[Features; 2],
        is_series: bool,
    ) -> Option<([Span<'static>; 2], Order)> {
        let pasts = sides
            .each_ref()
            .map(|features| PastColumns::new(self, features));

        // Whitening a sorted column would erase it. The other side's past is a condition instead.
        let mut is_series = is_series;
        if !is_series && sides[0].is_key != sides[1].is_key {
            let key = usize::from(sides[1].is_key);
            let past = &pasts[1 - key];
            let (terms, left) = past.choose(&sides[key], false);
            if terms.is_empty() {
                return None;
            }
            if left >= WANDERING_SHARE {
                let span = past.span(&terms);
                return Some(([span.clone(), span], Order::Sorted));
            }
            is_series = true;
        }

        let span = |side: usize| {
            let (mut terms, _) = pasts[side].choose(&sides[1 - side], true);
            let is_autocorrelated = is_series || !terms.is_empty();
            terms.push(PastTerm::Trend { degree: 1 });
            is_autocorrelated.then(|| pasts[side].span(&terms))
        };
        if let Some(x) = span(0)
            && let Some(y) = span(1)
        {
            return Some(([x, y], Order::Series));
        }

        // Two walks are correlated by chance. If one is a condition, and the past of the other
        // side, a test of the second has Dickey and Fuller's distribution and not the normal one.
        let recent = |past: &PastColumns| past.span(&[PastTerm::Recent]);
        self.has_wandering_condition()
            .then(|| (pasts.each_ref().map(recent), Order::Series))
    }

    fn has_wandering_condition(&self) -> bool {
        self.condition_columns.iter().any(|column| {
            let changes = self
                .rows
                .iter()
                .map(|&row| (column[row] - column[row - 1]).powi(2));
            changes.sum::<f64>() < WANDERING_ROWS
        })
    }

    /// An exponential mean of the rows before each one in its group.
    fn recent_mean(&self, column: &[f64]) -> Vec<f64> {
        let longest = (RECENT_SHARE * self.rows.len() as f64).max(1.0);
        let mut mean = 0.0;
        let update = |(&row, &age): (&usize, &usize)| {
            mean += (column[row - 1] - mean) / longest.min(age as f64);
            mean
        };
        self.rows.iter().zip(&self.ages).map(update).collect()
    }

    /// Where a group began fewer than `lag` rows before, its first row stands in.
    fn lagged(&self, columns: &Columns, lag: usize) -> Columns<'static> {
        let earlier = |(row, &age): (&usize, &usize)| row - lag.min(age);
        let rows: Vec<usize> = self.rows.iter().zip(&self.ages).map(earlier).collect();
        columns.select(&rows)
    }
}

impl<'a> PastColumns<'a> {
    fn new(timeline: &'a LaggedRows, features: &'a Features) -> Self {
        Self {
            timeline,
            features,
            plain: features.plain(),
            waves: features.plain_and_cosines(LAGGED_WAVES),
        }
    }

    /// A term's columns. The groups have means instead.
    fn columns(&self, term: PastTerm) -> Columns<'static> {
        let timeline = self.timeline;
        let mut columns = Columns::empty(timeline.rows.len());
        match term {
            PastTerm::Lag(lag) => columns = timeline.lagged(&self.plain, lag),
            PastTerm::LagsUpTo(last) => {
                (1..=last).for_each(|lag| columns.append(timeline.lagged(&self.plain, lag)))
            }
            PastTerm::LagOfWaves(lag) => columns = timeline.lagged(&self.waves, lag),
            PastTerm::Trend { degree } => columns.extend(timeline.trends.iter().take(degree)),
            PastTerm::Recent => {
                columns.extend(self.plain.iter().map(|column| timeline.recent_mean(column)))
            }
            PastTerm::LagOfConditions(lag) => {
                columns = timeline.lagged(&timeline.condition_columns, lag)
            }
            PastTerm::Groups => {}
        }
        columns
    }

    fn add(&self, term: PastTerm, span: &mut Span<'static>) {
        match term {
            PastTerm::Groups => *span = span.stratified(&self.timeline.groups),
            _ => drop(span.extend(self.columns(term))),
        }
    }

    /// The offer that best explains some residuals, if any is significant.
    fn best(&self, residuals: Residuals, offers: &[PastTerm]) -> Option<PastTerm> {
        let threshold = -SERIAL_PVALUE.ln();
        let scored = parallel::map_if(residuals.span.rows() >= 1 << 12, offers, |&term| {
            let columns = residuals.span.orthogonalized(self.columns(term));
            let fit = match term {
                PastTerm::Groups => residuals
                    .likelihood_of_strata(&residuals.span.stratified(&self.timeline.groups)),
                _ => residuals.likelihood(&columns),
            };
            (
                fit - threshold,
                (term, (fit > threshold).then_some(columns)),
            )
        });

        let is_confirmed = |columns: &Columns| {
            columns.is_empty()
                || residuals.significance(columns, RowDependence::Independent) > threshold
        };
        let mut ranked = best_first(scored).into_iter();
        ranked
            .find(|(_, columns)| columns.as_ref().is_some_and(is_confirmed))
            .map(|(term, _)| term)
    }

    fn offered(&self, with_trends: bool) -> Vec<PastTerm> {
        let affordable = |columns: &Columns| SIDE_FEATURES / columns.width().max(1);
        let lags = affordable(&self.plain).clamp(1, SERIAL_LAGS);
        let mut terms: Vec<PastTerm> = (1..=lags).map(PastTerm::Lag).collect();
        terms.push(PastTerm::LagsUpTo(lags));
        if self.features.curved() > 0 {
            let lags = affordable(&self.waves).min(SERIAL_WAVE_LAGS);
            terms.extend((1..=lags).map(PastTerm::LagOfWaves));
        }
        if with_trends {
            terms.extend(TREND_DEGREES.map(|degree| PastTerm::Trend { degree }));
        }
        if self.timeline.groups.first() != self.timeline.groups.last() {
            terms.push(PastTerm::Groups);
        }
        terms
    }

    /// The terms that explain this side even when the other is known, and the share of its variance
    /// that they leave.
    fn choose(&self, other: &Features, with_trends: bool) -> (Vec<PastTerm>, f64) {
        let rows = &self.timeline.rows;
        let mut span = self.timeline.conditions.clone();
        let room = (FREE_SHARE * span.free() as f64) as usize;
        span.extend(other.curves().first(room).select(rows));

        let plain = span.orthogonalized(self.plain.select(rows));
        let responses = self.features.plain_and_cosines(SCORED_WAVES).select(rows);
        let mut offered = self.offered(with_trends);
        let mut chosen = Vec::new();
        loop {
            let values = span.orthogonalized(responses.clone());
            let Some(term) = self.best(
                Residuals {
                    span: &span,
                    values: &values,
                },
                &offered,
            ) else {
                break;
            };
            self.add(term, &mut span);
            offered.retain(|&other| other != term);
            chosen.push(term);
        }

        let left = span.residuals(plain);
        (
            chosen,
            left.iter()
                .map(|left| dot(left, left) / left.len() as f64)
                .fold(1.0, f64::min),
        )
    }

    fn span(&self, terms: &[PastTerm]) -> Span<'static> {
        let mut span = self.timeline.conditions.clone();
        for &term in terms {
            self.add(term, &mut span);
        }

        // A residual's past holds the error in the fit to the conditions, which both sides share.
        for lag in 1..=CONDITION_LAGS {
            let has_lag = |term: &PastTerm| {
                matches!(term, PastTerm::LagsUpTo(_))
                    || [PastTerm::Lag(lag), PastTerm::LagOfWaves(lag)].contains(term)
            };
            let is_lagged = terms.iter().any(has_lag);
            if is_lagged && span.has_room(self.timeline.condition_columns.width()) {
                self.add(PastTerm::LagOfConditions(lag), &mut span);
            }
        }
        span
    }
}
