"""Each measure, once, for rows in hand."""

from .. import _native
from .._inputs.rows import Argument, Data, Rows
from .._options.checks import count, optional_number, switch
from .._options.estimators import Estimator
from .._options.query import Missing, Query, RowOrder, query
from .._results.estimates import DependenceEstimate, Estimate, Kind, decode_estimate
from .history import History, report_history, resolve_history


def mutual_information(
    x: Data,
    y: Data,
    *,
    given: Data = None,
    alpha: float = 1.0,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> DependenceEstimate:
    """The mutual information I(X;Y), or I(X;Y|Z) for ``given=z``, of scalars, vectors or labels.

    Args:
        x: A 1-D array is n rows of one column, and a 2-D array or a dataframe is rows by columns.
        y: As many rows as ``x``.
        given: Columns to condition on.
        alpha: The Rényi order. Other orders than 1 need two scalars.
        rows: What the order of the rows means. "series" says that it is time, and "independent"
            that it is nothing. "auto" takes it for time, unless the rows are sorted by a column.
        groups: One label a row: its trial, subject or machine. Each group's rows are gathered, in
            their own order and as the groups first appear, before the order of the rows is judged.
            So devices that report in turn give the value of the table sorted by device. That value
            is of all the rows pooled; for the one within groups, pass the labels as ``given`` too.
        estimator: A named estimator, or None to choose by the data.
        missing: "drop" leaves out and counts the rows with a missing value; "raise" refuses them.
        seed: Decides every random choice, such as how ties are broken.
        interval: A confidence level, such as 0.95, to fill the result's ``interval``.
        local: Whether to fill the result's ``local`` with a value for each row. Needs ``alpha=1``.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 10_000))
        >>> round(ist.mutual_information(x, x**2 + 0.7 * noise).value, 1)
        0.6

    References:
        Kraskov, Stögbauer and Grassberger, "Estimating mutual information", 2004.
        Silva and Narayanan, on mutual information from data-dependent partitions.
    """
    asked = query("MutualInformation", estimator, missing, seed, rows=rows, alpha=alpha)
    reader = Rows()
    arguments = reader.arguments(x=x, y=y, given=given)
    return _estimate(
        DependenceEstimate, asked, reader, arguments, groups, estimator, interval, local
    )


def total_correlation(
    data: Data,
    *,
    alpha: float = 1.0,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> DependenceEstimate:
    """The mutual information among all the columns: the sum of their entropies, less the joint one.

    The other options are those of `mutual_information`.

    Args:
        data: Rows by two or more columns.
        alpha: The Rényi order.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> a, b, c = np.random.default_rng(0).standard_normal((3, 10_000))
        >>> round(ist.total_correlation(np.c_[a, b, a + b + c]).value, 1)
        0.5

    References:
        Pál, Póczos and Szepesvári, "Estimation of Rényi entropy and mutual information based on
        generalized nearest-neighbor graphs", 2010.
    """
    asked = query("TotalCorrelation", estimator, missing, seed, rows=rows, alpha=alpha)
    reader = Rows()
    return _estimate(
        DependenceEstimate, asked, reader, reader.table(data), groups, estimator, interval, local
    )


def entropy(
    x: Data,
    *,
    alpha: float = 1.0,
    resolution: float | None = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """The entropy: discrete for labels, booleans, whole numbers and times, and else differential.

    Rounded values give the entropy of their steps plus log(step). The other options are those of
    `mutual_information`.

    Args:
        x: One column, or rows by columns.
        alpha: The Rényi order.
        resolution: The step that the values were rounded to. By default it is inferred. Give it
            for the differential entropy of whole numbers.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> rng = np.random.default_rng(0)
        >>> round(ist.entropy(rng.standard_normal(10_000)).value, 1)
        1.4
        >>> round(ist.entropy(rng.choice([0, 255], 10_000)).bits, 2)
        1.0

    References:
        Pál, Póczos and Szepesvári, "Estimation of Rényi entropy and mutual information based on
        generalized nearest-neighbor graphs", 2010.
    """
    options = {"alpha": alpha, "resolution": resolution}
    asked = query("Entropy", estimator, missing, seed, None, rows, **options)
    reader = Rows()
    return _estimate(
        Estimate, asked, reader, reader.arguments(x=x), groups, estimator, interval, local
    )


def divergence(
    sample: Data,
    reference: Data,
    *,
    alpha: float = 1.0,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> Estimate:
    """The Kullback-Leibler divergence D(sample ‖ reference).

    The other options are those of `mutual_information`; ``groups`` labels the sample's rows, and
    the reference is read in the order given.

    Args:
        sample: One column, or rows by columns.
        reference: The same columns, with any number of rows.
        alpha: The Rényi order.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> sample, reference = np.random.default_rng(0).standard_normal((2, 10_000))
        >>> round(ist.divergence(sample + 1, reference).value, 1)
        0.5
    """
    asked = query("Divergence", estimator, missing, seed, reference, rows, alpha=alpha)
    reader = Rows()
    arguments = reader.arguments(sample=sample)
    return _estimate(Estimate, asked, reader, arguments, groups, estimator, interval, local)


def transfer_entropy(
    source: Data,
    target: Data,
    *,
    delay: int = 1,
    history: History = 1,
    source_history: int = 1,
    given: Data = None,
    rows: RowOrder = "auto",
    groups: Data = None,
    estimator: Estimator | None = None,
    missing: Missing = "drop",
    seed: int = 0,
    interval: float | None = None,
    local: bool = False,
) -> DependenceEstimate:
    """What a source's past says of a target's present, beyond what the target's own past does.

    That is I(target[t]; source[t - delay], ... | target[t - 1], ..., given[t - 1], ...). The other
    options are those of `mutual_information`.

    Args:
        source: One column, or rows by columns, in order of time.
        target: As many rows as ``source``.
        delay: How many rows before the present the newest source row is.
        history: The rows of the past of the target and of ``given``. "auto" takes the longest lag
            up to 8 that helps to predict the target, and reports it as the result's ``history``.
        source_history: The rows of the source's past.
        given: Other series, whose past is conditioned on too.
        groups: One label a row: its trial, subject or machine. No lag crosses a change of label, so
            keep each group's rows together.

    Examples:
        >>> import numpy as np, infostream as ist
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 10_000))
        >>> round(ist.transfer_entropy(x, np.roll(x, 2) + 0.5 * noise, delay=2).value, 1)
        0.8

    References:
        Schreiber, "Measuring information transfer", 2000.
    """
    reader = Rows()
    arguments = reader.arguments(source=source, target=target, given=given)
    used = resolve_history(history, arguments, reader.groups(groups), missing, source_history)

    lags = {"delay": delay, "history": used, "source_history": source_history}
    asked = query("TransferEntropy", estimator, missing, seed, None, rows, **lags)
    estimate = _estimate(
        DependenceEstimate, asked, reader, arguments, groups, estimator, interval, local
    )
    return report_history(estimate, history, used)


def set_threads(n: int | None) -> None:
    """Sets how many threads later calls may use. Results do not depend on it.

    Args:
        n: From 1 to 1,024. None restores the default: ``RAYON_NUM_THREADS`` or ``OMP_NUM_THREADS``
            if set, and otherwise one a core.

    Examples:
        >>> import infostream as ist
        >>> ist.set_threads(1)
        >>> ist.set_threads(None)
    """
    _native.set_threads(None if n is None else count("threads", n))


def _estimate(
    kind: type[Kind],
    asked: Query,
    reader: Rows,
    arguments: list[Argument],
    groups: Data,
    estimator: Estimator | None,
    interval: float | None,
    local: bool,
) -> Kind:
    level = optional_number("interval", interval)
    found = _native.estimate(asked, arguments, reader.groups(groups), level, switch("local", local))
    return decode_estimate(kind, estimator, found, reader.index() if local else None)
