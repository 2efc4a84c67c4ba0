"""The types in which pandas, Polars, Arrow and NumPy can hold a column, by what they mean.

Each maker takes a list of Python values, in which None is missing.
"""

import datetime as dt
import enum
import uuid
import zoneinfo
from decimal import Decimal
from fractions import Fraction

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

OLD_PANDAS = pd.__version__.startswith("2.")
PARIS = zoneinfo.ZoneInfo("Europe/Paris")
PDT = dt.timezone(dt.timedelta(hours=-7), "PDT")
WHOLE = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
UNITS = ["s", "ms", "us", "ns"]


def each(convert, values):
    return [None if value is None else convert(value) for value in values]


def objects(convert):
    return lambda values: pd.Series(each(convert, values), dtype=object)


def in_pandas(*dtypes):
    return {f"pandas {d}": lambda values, d=d: pd.Series(values, dtype=d) for d in dtypes}


def in_polars(*dtypes, convert=lambda value: value):
    return {
        f"polars {d}": lambda values, d=d: pl.Series(each(convert, values), dtype=d) for d in dtypes
    }


def in_arrow_as(name, make):
    """Bare, in two chunks that are slices, and inside pandas."""

    def chunked(values):
        whole = make(values)
        return pa.chunked_array([whole[:3], whole[3:]])

    return {
        f"arrow {name}": make,
        f"chunked {name}": chunked,
        f"pandas arrow {name}": lambda values: pd.Series(
            pd.arrays.ArrowExtensionArray(chunked(values))
        ),
    }


def in_arrow(*types, convert=lambda value: value):
    makers = {}
    for kind in types:
        makers |= in_arrow_as(kind, lambda values, kind=kind: pa.array(each(convert, values), kind))
    return makers


def masked(dtype):
    def make(values):
        filler = next(value for value in values if value is not None)
        data = np.array([filler if value is None else value for value in values], dtype)
        return np.ma.masked_array(data, [value is None for value in values])

    return {f"masked {dtype}": make}


def codes_in(labels, values):
    return pa.array(each(labels.index, values), pa.int8())


# For small whole numbers.
NUMBERS = {
    **in_pandas(*(name.title().replace("Ui", "UI") for name in WHOLE), "Float32", "Float64"),
    **in_pandas("float16", "float32", np.longdouble, object),
    "sparse": lambda values: pd.Series(values, dtype=float).astype(pd.SparseDtype(float, 1.0)),
    "decimals": objects(Decimal),
    "fractions": objects(Fraction),
    **masked("int16"),
    **in_polars(pl.Int8, pl.UInt16, pl.Int64, pl.UInt64, pl.Int128, pl.Float32, pl.Float64),
    **in_polars(pl.Decimal(10, 2), pl.Decimal(38, 0), convert=Decimal),
    **in_arrow(*map(pa.type_for_alias, [*WHOLE, "float32", "float64"])),
    **in_arrow(pa.float16(), convert=np.float16),
    **in_arrow(pa.decimal128(5, 2), pa.decimal256(50, 0), convert=Decimal),
    **in_arrow_as("runs", lambda values: pc.run_end_encode(pa.array(values))),
}
BOOLEANS = {
    **in_pandas("boolean", object),
    **in_polars(pl.Boolean),
    **in_arrow(pa.bool_()),
}
TEXT = {
    **in_pandas(object, "string[python]", "string[pyarrow]", "category"),
    "numpy": lambda values: np.array(values, np.dtypes.StringDType(na_object=None)),
    "category of arrow": lambda values: pd.Series(values, dtype=pd.ArrowDtype(pa.string())).astype(
        "category"
    ),
    **masked("U8"),
    **in_polars(pl.String, pl.Categorical),
    **in_arrow(pa.string(), pa.large_string(), pa.string_view()),
    **in_arrow_as("dictionary", lambda values: pa.array(values).dictionary_encode()),
    **in_arrow_as(
        "dictionary with null", lambda values: pa.array(values).dictionary_encode("encode")
    ),
    **in_arrow_as("runs", lambda values: pc.run_end_encode(pa.array(values))),
}
ORDER = ["never", "low", "mid", "high", "top"]
ORDERED = {
    **in_pandas(pd.CategoricalDtype(ORDER, ordered=True)),
    **in_polars(pl.Enum(ORDER)),
    **in_arrow_as(
        "dictionary",
        lambda values: pa.DictionaryArray.from_arrays(codes_in(ORDER, values), ORDER, ordered=True),
    ),
}
# For midnights, as datetimes without a zone.
DATES = {
    **in_pandas(object, *(f"datetime64[{unit}]" for unit in UNITS)),
    "dates": objects(dt.datetime.date),
    "category": lambda values: pd.Series(values).astype("category"),
    "numpy days": lambda values: np.array(values, "M8[D]"),
    **masked("M8[ns]"),
    **in_polars(pl.Datetime("ms"), pl.Datetime("ns")),
    **in_polars(pl.Date, convert=dt.datetime.date),
    **in_arrow(*map(pa.timestamp, UNITS)),
    **in_arrow(pa.date32(), pa.date64(), convert=dt.datetime.date),
    **in_arrow_as("dictionary", lambda values: pa.array(values).dictionary_encode()),
}
ZONES = [PARIS, PDT, dt.UTC, dateutil.tz.tzoffset("X", 5400)]
if not OLD_PANDAS:  # it cannot read the zones of a new dateutil
    ZONES.append(dateutil.tz.gettz("Asia/Tokyo"))
# For datetimes with a zone.
INSTANTS = {
    **{
        f"pandas {zone}": lambda values, zone=zone: pd.Series(values).dt.tz_convert(zone)
        for zone in [*ZONES, dateutil.tz.tzlocal()]
    },
    "several zones": objects(lambda time: time.astimezone(ZONES[time.day % 3])),
    **in_polars(pl.Datetime("us", "Europe/Paris")),
    **in_arrow(pa.timestamp("s", "Europe/Paris"), pa.timestamp("ns", "+05:30")),
}


def time_of_day(duration):
    return (dt.datetime.min + duration).time()


# For whole hours under a day, as timedeltas.
DURATIONS = {
    **in_pandas(object, "timedelta64[s]", "timedelta64[ns]"),
    "numpy hours": lambda values: np.array(values, "m8[h]"),
    "times of day": objects(time_of_day),
    **in_polars(pl.Duration("ms")),
    **in_polars(pl.Time, convert=time_of_day),
    **in_arrow(*map(pa.duration, UNITS)),
    **in_arrow(pa.time32("s"), pa.time64("ns"), convert=time_of_day),
}

Colour = enum.Enum("Colour", "A B C D E F G H")
Shade = enum.Enum("Shade", {name: name.lower() for name in "ABCDEFGH"}, type=str)


def months(values):
    return pd.Series(each(lambda k: pd.Period("2020-01") + k, values), dtype="period[M]")


def bins(values):
    return pd.Series(pd.arrays.IntervalArray.from_tuples(each(lambda k: (k, k + 1), values)))


# For small whole numbers, of which each makes a label that has no plainer form.
IDENTIFIERS = {
    "tuples": objects(lambda k: ("a", k)),
    "mixed": objects(lambda k: [1, "x", 2.5, ("a",), b"b", dt.date(2020, 1, 1)][k]),
    "uuid": objects(lambda k: uuid.UUID(int=k)),
    "enum": objects(lambda k: Colour(k + 1)),
    "text enum": objects(lambda k: list(Shade)[k]),
    "distant dates": objects(lambda k: dt.datetime(1500 + k, 1, 1)),
    "huge": objects(lambda k: 2**70 + k),
    "periods": months,
    "intervals": bins,
    "binned": lambda values: pd.cut(pd.Series(values, dtype=float), np.arange(-1, 7)),
    **in_arrow_as("periods", lambda values: pa.array(months(values))),
    **in_arrow(pa.binary(), pa.large_binary(), pa.binary(2), convert=lambda k: b"%02d" % k),
    **in_arrow(pa.uint64(), convert=lambda k: 2**64 - 1 - k),
    **in_arrow(pa.int64(), convert=lambda k: 2**62 + k),
    **in_arrow(pa.decimal128(18, 0), convert=lambda k: Decimal(10**17 + k)),
    **in_arrow(pa.decimal128(38, 0), convert=lambda k: Decimal(10**35 + k)),
    **in_polars(pl.Binary, convert=lambda k: b"%02d" % k),
    **in_polars(pl.Int128, convert=lambda k: 2**100 + k),
    **in_polars(pl.UInt64, convert=lambda k: 2**64 - 1 - k),
}

# Each kind's makers, and the value that stands for a small whole number.
KINDS = {
    "number": (NUMBERS, int),
    "boolean": (BOOLEANS, lambda k: bool(k % 2)),
    "text": (TEXT, lambda k: "abcdef"[k]),
    "ordered": (ORDERED, lambda k: ORDER[1 + k % 4]),
    "date": (DATES, lambda k: dt.datetime(2021, 1, 4) + dt.timedelta(days=k)),
    "instant": (INSTANTS, lambda k: dt.datetime(2021, 1, 4 + k, 13, tzinfo=dt.UTC)),
    "duration": (DURATIONS, lambda k: dt.timedelta(hours=k)),
    "identifier": (IDENTIFIERS, int),
}


def types_of(*kinds):
    return [f"{kind}: {name}" for kind in kinds or KINDS for name in KINDS[kind][0]]


def column(name, numbers):
    """Make a column of the type `name`, from `types_of`, with a value for each number."""
    kind, _, maker = name.partition(": ")
    makers, value = KINDS[kind]
    return makers[maker](each(value, numbers))
