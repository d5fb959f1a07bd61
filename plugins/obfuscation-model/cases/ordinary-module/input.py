import csv
import sys


def total_by_customer(path):
    """Adds up the amounts of each customer's orders."""
    totals = {}
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            totals[row["customer"]] = totals.get(row["customer"], 0) + float(row["amount"])
    return totals


print(total_by_customer(sys.argv[1]))
