"""GeoJSON and CSV."""

import csv
import json
import re
from pathlib import Path

from hexdb.view.export.stream import Stream

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    "|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_NOT_KEPT_AS_TEXT = re.compile(
    r"[=+\-@\t\r]"
    r"|[\d\s.,:/%+e($€£-]*\d[\d\s.,:/%+)€-]*([ap]m)?$"
    rf"|(?=.*\d)[\d\s.,/-]*{_MONTH}[\d\s.,/-]*$"
    r"|(true|false)$",
    re.IGNORECASE,
)


def write_geojson(stream: Stream, path: Path) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'{{"type":"FeatureCollection","name":"{stream.stored.name}_{stream.kind}s",')
        file.write('"features":[')
        separator = "\n"
        for batch in stream.batches([*stream.columns(), stream.geojson()]):
            shapes = batch.pop("geometry")
            for shape, row in zip(shapes, zip(*batch.values(), strict=True), strict=True):
                properties = encode(dict(zip(batch, row, strict=True)))
                file.write(
                    f'{separator}{{"type":"Feature","id":{encode(row[0])},'
                    f'"properties":{properties},"geometry":{shape}}}'
                )
                separator = ",\n"
        file.write("\n]}\n")


def write_csv(stream: Stream, path: Path, *, geometry: bool) -> None:
    columns = stream.columns()
    axes = stream.axes
    labels = [column.name for column in columns[1:] if column.type == "string"]
    if geometry:
        columns.append(stream.wkt())
    names = [columns[0].name, *axes, *(column.name for column in columns[1:])]
    # Excel needs a byte-order mark to read UTF-8, but other readers trip on it.
    is_ascii = all(label.isascii() for label in stream.classes)
    with path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        for batch in stream.batches(columns):
            batch |= {
                axis: at.tolist() for axis, at in zip(axes, stream.centers(batch), strict=True)
            }
            batch |= {name: list(map(as_text, batch[name])) for name in labels}
            writer.writerows(zip(*(batch[name] for name in names), strict=True))


def as_text(label: str | None) -> str | None:
    return f"'{label}" if label and _NOT_KEPT_AS_TEXT.match(label) else label
