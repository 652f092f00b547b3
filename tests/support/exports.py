"""A simulated long table, written again as each survey tool would export it."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from conjoint_core import read_study
from conjoint_core.rating_simulation import INTENT, hotel_reviews, snack_ratings
from conjoint_core.reading.files import Upload
from conjoint_core.simulation import streaming_study

ATTRIBUTES = ["Monthly price", "Advertising", "Catalogue", "Screens at once", "Offline viewing"]


def csv(name, frame):
    return Upload(name, frame.to_csv(index=False).encode())


def workbook(name, **sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="xlsxwriter") as writer:
        writer.book.set_properties({"created": pd.Timestamp("2026-01-01")})  # the same bytes
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, index=False)
    return Upload(name, buffer.getvalue())


def products(table):
    return table[table.none == 0].astype({"respondent": int, "task": int, "alternative": int})


def picks(table):
    """Respondents × tasks: the chosen position, where 4 is None."""
    chosen = table[table.chosen == 1].astype({"alternative": int})
    return chosen.pivot(index="respondent", columns="task", values="alternative")


def names(table):
    return {name: sorted(set(products(table)[name])) for name in ATTRIBUTES}


def labels(table):
    return pd.DataFrame({name: pd.Series(own) for name, own in names(table).items()})


def coded(table):
    numbers = {n: {x: k + 1 for k, x in enumerate(own)} for n, own in names(table).items()}
    shown = products(table)
    return shown.assign(**{name: shown[name].map(numbers[name]) for name in ATTRIBUTES})


def design(shown, keys=("Version", "Task", "Concept")):
    """Respondent k sees version 100 − k."""
    frame = shown.assign(respondent=100 - shown.respondent).sort_values(["respondent", "task"])
    frame = frame[["respondent", "task", "alternative", *ATTRIBUTES]]
    return frame.set_axis([*keys, *ATTRIBUTES], axis=1)


def people(table, pattern, id_name, version_name):
    answers = picks(table).rename(columns=pattern.format).rename_axis(id_name).reset_index()
    return answers.assign(**{version_name: 100 - answers[id_name]} if version_name else {})


def sawtooth(table, fixed=True):
    plan = design(coded(table), ("Version (0 = Fixed Task)", "Task", "Concept"))
    plan = plan.rename(columns={n: f"Att {k + 1} - {n}" for k, n in enumerate(ATTRIBUTES)})
    answers = people(table, "TV_Random{}", "sys_RespNum", "sys_CBCVersion_TV")
    answers = answers.assign(sys_IPAddress=answers.sys_RespNum.map("10.0.0.{}".format))
    if fixed:
        plan = pd.concat([plan.head(3).assign(**{plan.columns[0]: 0}), plan])
        answers.insert(3, "TV_Fixed1", 1 + answers.index % 4)
    return plan, answers


def qualtrics_csv(name, frame, headers=3):
    extra = [[f"Text of {n}" for n in frame], [f'{{"ImportId":"{n}"}}' for n in frame]]
    return csv(name, pd.concat([pd.DataFrame(extra[: headers - 1], columns=frame.columns), frame]))


def design_tool(table, letter="F"):
    rows = []
    for respondent, own in products(table).groupby("respondent"):
        order, row = ATTRIBUTES[respondent % 5 :] + ATTRIBUTES[: respondent % 5], {}
        for shown in own.to_dict("records"):
            for place, name in enumerate(order, 1):
                row[f"{letter}-{shown['task']}-{place}"] = name
                row[f"{letter}-{shown['task']}-{shown['alternative']}-{place}"] = shown[name]
        rows.append(row)
    answers = people(table, "Q3.{}", "ResponseId", None).set_index("ResponseId")
    words = {1: "Plan A", 2: "Plan B", 3: "Plan C", 4: "None of these"}
    return answers.map(words.get).reset_index().join(pd.DataFrame(rows))


def qualtrics_embedded(table):
    shown = products(table).pivot(
        index="respondent", columns=["task", "alternative"], values=ATTRIBUTES
    )
    shown.columns = [f"f{ATTRIBUTES.index(n)}-x.{t}.{a}_CBCONJOINT" for n, t, a in shown.columns]
    titles = {f"f{k}-x.DISPLAY_NAME": name for k, name in enumerate(ATTRIBUTES)}
    answers = people(table, "C{}", "ResponseId", "vers_CBCONJOINT")
    return answers.join(shown.reset_index(drop=True)).assign(**titles)


def wide(table, name="{attribute}_{place}", places=(1, 2, 3), answer=None):
    shown = products(table).pivot(
        index=["respondent", "task"], columns="alternative", values=ATTRIBUTES
    )
    shown.columns = [name.format(attribute=a, place=places[k - 1]) for a, k in shown.columns]
    chosen = picks(table).stack().to_numpy()
    return shown.reset_index().drop(columns="task").assign(choice=[*map(answer or int, chosen)])


def cho(table):
    lines, answers = [], picks(table)
    for respondent, own in coded(table).groupby("respondent"):
        lines += [f"{respondent} 1 5 {own.task.nunique()} 1", "7"]
        for task, shown in own.groupby("task"):
            lines += ["3 1", *(" ".join(map(str, row)) for row in shown[ATTRIBUTES].to_numpy())]
            lines.append(f"{answers.loc[respondent, task]} {respondent + 5}")
    return Upload("study.cho", "\r\n".join(lines).encode())


def labels_file(table):
    return workbook("labels.xlsx", labels=labels(table))


def sawtooth_files(table, edit=lambda answers: answers):
    plan, answers = sawtooth(table)
    return [csv("design.csv", plan), csv("answers.csv", edit(answers)), labels_file(table)]


def qualtrics(table, headers):
    plan = design(coded(table), ("question_set", "question", "choice"))
    answers = people(table, "C{}", "ResponseId", "vers_CBCONJOINT").assign(Finished=1)
    return [
        csv("design.csv", plan),
        qualtrics_csv("answers.csv", answers, headers),
        labels_file(table),
    ]


def choice_model_r(table):
    shown = coded(table)
    y = np.repeat(picks(table).to_numpy().ravel(), 3) * (shown.alternative == 1)
    frame = shown[["respondent", "task", "alternative", *ATTRIBUTES]].assign(y=y)
    frame.columns = ["ID", "Set", "Alt", *(f"Att{k}" for k in range(1, 6)), "y"]
    return [csv("choices.csv", frame), labels_file(table)]


def one_workbook(table):
    plan = design(products(table), ("Block", "Scenario", "Option"))
    answers = people(table, "Q{}_1", "id", "Block")
    return [
        workbook(
            "all.xlsx", about=pd.DataFrame({"Read me": ["Wave 1"]}), answers=answers, design=plan
        )
    ]


def conjointly(table):
    keys = {
        "respondent": "RESPONDENT_ID",
        "task": "CHOICE_SET",
        "alternative": "LABEL",
        "chosen": "CHOICE_INDICATOR",
    }
    frame = table[[*keys, *ATTRIBUTES]].replace("", "NULL").rename(columns=keys)
    seconds = 300 + table.respondent
    return frame.assign(SURVEY_ID=7, RESPONDENT_LENGTH_OF_INTERVIEW_SECONDS=seconds)


def jmp(table):
    """Sets are numbered across people, and one without any response means None."""
    shown = products(table)
    sets = shown.groupby(["respondent", "task"])
    keys = {
        "Respondent": shown.respondent,
        "Choice Set": sets.ngroup() + 1,
        "Choice ID": shown.alternative,
        "Response Indicator": shown.chosen.where(sets.chosen.transform("sum") > 0),
    }
    return pd.DataFrame(keys).join(shown[ATTRIBUTES])


def sav(frame, **options):
    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_sav(frame, path := Path(folder) / "answers.sav", **options)
        return Upload(path.name, path.read_bytes())


def spss_files(table, **options):
    answers = people(table, "Q{}", "id", "version").astype(float)
    words = {name: {1: "A", 2: "B", 3: "C", 4: "None"} for name in answers.filter(like="Q")}
    options = {"row_compress": True, "variable_value_labels": words} | options
    return [sav(answers, **options), csv("design.csv", design(products(table)))]


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as written:
        for name, content in parts.items():
            written.writestr(name, content)
    return file.getvalue()


def small_table(seed=3, respondents=8):
    table = streaming_study(respondents=respondents, seed=seed).table.astype(object).fillna("")
    return table[table.task <= 5]


def rated():
    snacks = snack_ratings(respondents=6).table
    words = snacks.assign(rating=np.array(INTENT)[snacks.rating % len(INTENT)])
    return {
        "ratings": csv("ratings.csv", snacks),
        "ratings in words": csv("ratings.csv", words),
        "ratings of amounts": csv("ratings.csv", hotel_reviews(rows=60).table),
    }


def read(files):
    """Only JMP's empty sets need the analyst's word."""
    is_jmp = any(file.name.startswith("jmp") for file in files)
    return read_study(files, unanswered="none" if is_jmp else None)


LAYOUTS = {
    "long": lambda t: [csv("long.csv", t)],
    "long, in a workbook": lambda t: [workbook("long.xlsx", choices=t)],
    "Conjointly": lambda t: [csv("conjointly.csv", conjointly(t))],
    "JMP": lambda t: [workbook("jmp.xlsx", stacked=jmp(t))],
    "SPSS": spss_files,
    "Sawtooth": sawtooth_files,
    "Sawtooth, older names": lambda t: sawtooth_files(
        t,
        lambda a: a.rename(
            columns=lambda n: n.replace("TV_Random", "CBCRAN").replace("TV_Fixed", "CBCFIX")
        ),
    ),
    "cho": lambda t: [cho(t), labels_file(t)],
    **{f"Qualtrics, {n} headers": lambda t, n=n: qualtrics(t, n) for n in (1, 2, 3)},
    "Qualtrics with its levels": lambda t: [qualtrics_csv("q.csv", qualtrics_embedded(t))],
    "design tool": lambda t: [qualtrics_csv("q.csv", design_tool(t))],
    "design tool, other letter": lambda t: [qualtrics_csv("q.csv", design_tool(t, "K"), 2)],
    "ChoiceModelR": choice_model_r,
    "one workbook": one_workbook,
    "wide": lambda t: [csv("w.csv", wide(t))],
    "wide, no separator": lambda t: [
        csv("w.csv", wide(t, "{attribute}{place}", answer="choice{}".format))
    ],
    "wide, prefixed": lambda t: [csv("w.csv", wide(t, "alt{place}.{attribute}"))],
    "wide, lettered": lambda t: [
        csv("w.csv", wide(t, places="ABC", answer=[0, "A", "B", "C", "None"].__getitem__))
    ],
}
