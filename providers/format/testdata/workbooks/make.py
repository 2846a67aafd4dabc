"""Writes the workbooks in this folder with three real programs.

Needs Debian's python3-openpyxl, python3-xlsxwriter and libreoffice-calc-nogui.
"""
import datetime as dt
import shutil
import subprocess
import tempfile

import openpyxl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

HEADER = ["Region", "ID", "Name", "Zip", "Price", "Share", "Day", "At", "Time", "Took", "Paid", "Gross"]
FORMATS = ["General", "0", "General", "00000", '#,##0.0 "days"', "0%", "d-mmm", "dd/mm/yyyy", "h:mm AM/PM", "[h]:mm", "General", "0.00"]
ROWS = [
    ["North", 1, "Müller & <Co>", 1067, 9.95, 0.075, dt.date(2026, 1, 2), dt.datetime(2026, 1, 2, 10, 30, 15, 250000), dt.time(9, 5), 1.5, True, "=E4*3"],
    [None, 2, " two\nlines", "00123", 1234.567, 0.1 + 0.2, dt.date(1999, 12, 31), dt.datetime(2026, 3, 1, 23, 59, 59), dt.time(0, 0), 0.25, False, "=1/0"],
    ["South", 123456789012345, None, None, -0.00001, None, None, None, None, None, None, "=0.1+0.2"],
]


def with_openpyxl(name, in1904):
    book = openpyxl.Workbook()
    if in1904:
        book.epoch = CALENDAR_MAC_1904
    book.active.title = "Notes"
    book.active["A1"] = "Prices include tax."
    sheet = book.create_sheet("Orders")
    old = book.create_sheet("Old")
    old.sheet_state = "hidden"
    old.append(HEADER)
    old.append(["West", 9])
    for row in [["Orders in January"], [], HEADER, *ROWS, [], ["Total", None, None, None, "=SUM(E4:E6)"]]:
        sheet.append(row)
    for row in sheet["A4:L6"]:
        for cell, code in zip(row, FORMATS):
            cell.number_format = code
    sheet.merge_cells("A1:L1")
    sheet.merge_cells("A4:A5")
    book.save(name)


def with_xlsxwriter(name, **options):
    with xlsxwriter.Workbook(name, options) as book:
        sheet = book.add_worksheet("Orders")
        sheet.merge_range("A1:L1", "Orders in January")
        sheet.write_row(2, 0, HEADER)
        for r, row in enumerate(ROWS, 3):
            for c, (value, code) in enumerate(zip(row, FORMATS)):
                sheet.write(r, c, value, book.add_format({"num_format": code}))
            if r == 3:
                sheet.write_rich_string("C4", "Müller ", book.add_format({"bold": True}), "& <Co>")
        sheet.merge.append([3, 0, 4, 0])
        sheet.write_row(7, 0, ["Total", None, None, None, "=SUBTOTAL(109,E4:E6)"])


def with_libreoffice(source, name):
    with tempfile.TemporaryDirectory() as folder:
        kind = name.split(".")[1]
        subprocess.run(["soffice", f"-env:UserInstallation=file://{folder}/user", "--headless", "--convert-to", kind, "--outdir", folder, source], check=True)
        shutil.move(f"{folder}/{source.split('.')[0]}.{kind}", name)


with_openpyxl("openpyxl.xlsx", False)
with_openpyxl("openpyxl-1904.xlsx", True)
with_xlsxwriter("xlsxwriter.xlsx")
with_xlsxwriter("xlsxwriter-inline-1904.xlsx", constant_memory=True, date_1904=True)
with_libreoffice("openpyxl.xlsx", "libreoffice.xlsx")
with_libreoffice("openpyxl.xlsx", "libreoffice.xls")
