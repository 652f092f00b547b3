"""A simulated long table, written again as each survey tool would export it."""

import io

import pandas as pd

from conjoint_core.reading.files import Upload

ATTRIBUTES = ["Monthly price", "Advertising", "Catalogue", "Screens at once", "Offline viewing"]


def csv(name, frame):
    return Upload(name, frame.to_csv(index=False).encode())


def workbook(name, **sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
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
