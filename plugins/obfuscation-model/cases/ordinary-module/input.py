import csv
import sys
from pathlib import Path


def total_by_customer(path: Path) -> dict[str, float]:
    """Adds up the amounts of each customer's orders."""
    totals = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            totals[row["customer"]] = totals.get(row["customer"], 0) + float(row["amount"])
    return totals


print(total_by_customer(Path(sys.argv[1])))
