import pandas as pd
import pytest

from matscout.mapping.grids import grid


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or a DataFrame to a file, and give its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Write sheets of rows with a library other than the one that the product writes with."""
    import openpyxl

    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.fixture
def wafer():
    """The standard wafer with a composition that tells every area from every other."""
    areas = grid("wafer342")
    areas["Co"] = (30 + 0.4 * areas.x + 0.011 * areas.y).round(4)
    areas["Ni"] = (30 + 0.3 * areas.y).round(4)
    areas["Al"] = (100 - areas.Co - areas.Ni).round(4)
    return areas
