"""Small operations on batches of records."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from deja_hookspecs import record_batch


def joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    """One batch that owns its memory."""
    return pa.concat_batches(batches or [record_batch([])])


def before(records: pa.RecordBatch, position: int) -> pa.RecordBatch:
    return records.filter(pc.less(records["position"], pa.scalar(position)))
