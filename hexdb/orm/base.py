"""The base of hexdb's models."""

from datetime import datetime
from typing import Any, ClassVar

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import (
    BigInteger,
    DateTime,
    Double,
    MetaData,
    Text,
    inspect,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import (
    DeclarativeBase,
)


class Base(DeclarativeBase):
    metadata = MetaData(schema="hexdb")
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInteger,
        float: Double,
        str: Text,
        datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        WKBElement: Geometry(spatial_index=False),
    }

    def __repr__(self) -> str:
        key = inspect(self).identity
        return f"<{type(self).__name__} {' '.join(map(str, key)) if key else '(new)'}>"
