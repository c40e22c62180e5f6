//! Mutual information from Rust alone: at once, from a stream that is stored and resumed, and from
//! a merge.
//!
//! ```sh
//! cargo run --release --example stream
//! ```

use infostream::{Accumulator, Batch, Measure, Query, Result, Retention, Snapshot, Stream};

const ROWS: usize = 100_000;

fn main() -> Result<()> {
    // A uniform signal plus uniform noise of the same width, which share exactly half a nat.
    let mut draws = uniform_draws();
    let x: Vec<f64> = draws.by_ref().take(ROWS).collect();
    let y: Vec<f64> = x.iter().zip(draws).map(|(x, noise)| x + noise).collect();
    println!("truth    0.5000 nats");

    let query = Query::new(Measure::MutualInformation { alpha: 1.0 });
    println!(
        "at once  {:.4} nats",
        query.estimate(Batch::scalars(&[&x, &y]))?.value
    );

    let empty = Stream::new(query, Retention::default())?;
    let (mut first, mut second) = (empty.clone(), empty);
    let (early, late) = (..ROWS / 2, ROWS / 2..);
    first.update(Batch::scalars(&[&x[early], &y[early]]))?;

    // These are the bytes that Python's `to_bytes` writes and `from_bytes` reads.
    let mut resumed = Stream::from_bytes(&first.to_bytes())?;
    for (x, y) in x[late.clone()].chunks(1000).zip(y[late].chunks(1000)) {
        resumed.update(Batch::scalars(&[x, y]))?;
        second.update(Batch::scalars(&[x, y]))?;
    }
    println!("resumed  {:.4} nats", resumed.estimates()[0].value);
    println!(
        "merged   {:.4} nats",
        Stream::merge(vec![first, second])?.estimates()[0].value
    );
    Ok(())
}

/// A linear congruential generator, which spares the example a dependency.
fn uniform_draws() -> impl Iterator<Item = f64> {
    let step = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    std::iter::successors(Some(1), step).map(|state| (state >> 11) as f64 / (1u64 << 53) as f64)
}
