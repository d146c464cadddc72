"""Writes the invented tables that the docs use: patients.csv, new.csv, study.csv, applications.csv and others."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
for name, n in (("patients", 1500), ("new", 500)):
    table = pd.DataFrame(
        {
            "id": [f"{name[0]}-{i:04}" for i in range(n)],
            "age": rng.integers(20, 90, n),
            "marker": rng.lognormal(0, 1, n).round(1),
            "ward": rng.choice(["north", "south", "east", "west"], n),
            "smoker": rng.choice(["yes", "no"], n),
            "weight": rng.normal(78, 12, n).round(),
        }
    )
    log_odds = 2.4 * (table.age > 60) + 1.8 * (table.marker > 1.5) + 1.2 * table.ward.isin(["north", "west"]) - 3
    table["outcome"] = (log_odds + rng.logistic(size=n) > 0).astype(int)
    table.assign(marker=table.marker.mask(rng.random(n) < 0.05)).to_csv(f"{name}.csv", index=False)

# The first table again, with follow-up times and a grade in place of its outcome.
study = pd.read_csv("patients.csv").drop(columns=["id", "outcome"])
strain = 1.2 * (study.age > 60) + 0.8 * (study.marker > 1.5)
death, loss = rng.exponential(20 / np.exp(strain)), rng.uniform(1, 10, len(study))
pain = pd.cut(2 * strain + rng.logistic(size=len(study)), [-np.inf, 1, 3, np.inf], labels=["none", "mild", "severe"])
study.assign(years=np.minimum(death, loss).round(2), died=(death < loss) * 1, pain=pain).to_csv(
    "study.csv", index=False
)

Path("costs.csv").write_text("column,cost\nage,1\nmarker,25\nward,1\nsmoker,1\nweight,2\n")
Path("actions.txt").write_text("open\ncopy\npaste\nsave\n" * 3 + "open\ncopy\nscroll\npaste\nsave\nopen\npaste\nsave\n")

loans = pd.DataFrame({"opened": rng.choice(pd.date_range("2024-01-01", "2024-12-31"), n := 6000)})
loans["bureau"], loans["income"] = rng.normal(680, 60, n).round(), rng.lognormal(10.5, 0.5, n).round(-2)
loans["region"], no_hit = rng.choice(["coast", "city", "hills"], n), rng.random(n) < 0.05
log_odds = np.where(no_hit, 1, (680 - loans.bureau) / 60) - np.log(loans.income / 36_000) - 3
loans["bureau"], loans["bad"] = loans.bureau.mask(no_hit, -9999), (log_odds + rng.logistic(size=n) > 0) * 1
loans.to_csv("applications.csv", index=False)
