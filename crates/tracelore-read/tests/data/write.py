"""Writes the binary files beside it, with pandas, pyarrow, openpyxl and GTKWave's vcd2fst."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pandas as pd

HERE = Path(__file__).parent
ROWS = [
    (7, "ship", datetime(2024, 5, 2, 9, 30, 0, 250_000, UTC)),
    (8, "prüfen", datetime(2024, 5, 1, tzinfo=UTC)),
    (7, "pay", datetime(2024, 5, 1, 12, tzinfo=UTC)),
]

frame = pd.DataFrame(ROWS, columns=["Case ID", "Activity", "Timestamp"])
frame["tags"] = [["a", "b"], [], None]
frame["who"] = [{"name": "ann"}, None, {"name": "bob"}]
frame.astype({"Activity": "category"}).to_parquet(HERE / "snappy.parquet", row_group_size=2)
frame.to_parquet(HERE / "int96.parquet", compression="zstd", use_deprecated_int96_timestamps=True)
apart = frame.assign(Date=frame.Timestamp.dt.date, Time=frame.Timestamp.dt.time)
apart[["Case ID", "Activity", "Date", "Time"]].to_parquet(
    HERE / "apart.parquet", compression=None, write_page_checksum=True
)

book = openpyxl.Workbook()
for row in [["About this export"], ["Activity", "Count"], ["pay", 1], ["ship", 1]]:
    book.worksheets[0].append(row)
sheet = book.create_sheet("Log")
for row in [["Orders in May"], [], ["Case ID", "Activity", "Timestamp"]]:
    sheet.append(row)
for case, activity, time in ROWS:
    sheet.append([case, activity, time.replace(tzinfo=None)])
book.save(HERE / "orders.xlsx")

subprocess.run(["vcd2fst", HERE.parents[3] / "examples/arbiter.vcd", HERE / "arbiter.fst"], check=True)
