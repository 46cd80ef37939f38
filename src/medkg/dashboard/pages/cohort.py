"""The Cohort page evaluates uploaded tables of metabolite levels."""

import streamlit as st

import medkg
from medkg.dashboard.shared import choose_space, graph, table, uploads
from medkg.results import NOT_CLINICAL


def show() -> None:
    """Draw the Cohort page, with the last result if its inputs have not changed."""
    kg = graph()
    titles = (
        "Tables of levels",
        "Labels, if in a second file",
        "A mapping of names to ids, if any",
    )
    uploaded = [
        column.file_uploader(title, accept_multiple_files=True)
        for column, title in zip(st.columns(3), titles, strict=True)
    ]
    columns = st.columns(7)
    space = choose_space(kg, columns[6])
    if not uploaded[0]:
        st.caption("CSV, TSV or xlsx; wide, transposed or long. Uploads are not kept.")
        return
    with uploads() as save:
        tables, labels, mapping = ([save(upload) for upload in files] for files in uploaded)
        column_values = kg.cohort.columns(*labels, *tables)
        label = columns[0].selectbox(
            "Label column",
            [c for c in column_values if column_values[c]],
            None,
            accept_new_options=True,
        )
        values = column_values.get(label or "", [])
        control = columns[1].multiselect("Controls", values, accept_new_options=True)
        case = columns[2].multiselect(
            "Cases", values, placeholder="All others", accept_new_options=True
        )
        subject, batch = (
            column.selectbox(title, list(column_values), None, accept_new_options=True)
            for column, title in zip(columns[3:5], ("Subject column", "Batch column"), strict=True)
        )
        repeats = columns[5].number_input("Repeats", 1, 20, 5)
        inputs = (
            repeats,
            [[upload.file_id for upload in files] for files in uploaded],
            space,
            label,
            control,
            case,
            subject,
            batch,
        )
        if st.button("Evaluate", type="primary", disabled=not (label and control)):
            with st.spinner("Cross-validating", show_time=True):
                st.session_state["cohort"] = inputs, kg.cohort.evaluate(
                    *tables, label=str(label), control=control, case=case, subject=subject,
                    batch=batch, labels=labels, mapping=mapping, space=space, repeats=repeats,
                )  # fmt: skip
        evaluated_inputs, result = st.session_state.get("cohort", (None, None))
        if evaluated_inputs == inputs:
            _result(result)


def _result(result: medkg.CohortEvaluation) -> None:
    from medkg.cohort.report.figures import batch_figure, roc_figure
    from medkg.cohort.report.html_report import report_html, with_intervals

    st.subheader(f"{result.matched:,} of {result.compounds:,} compounds matched", anchor=False)
    st.caption(NOT_CLINICAL)
    left, right = st.columns(2)
    left.plotly_chart(roc_figure(result))
    with right:
        table(with_intervals(result.cohorts), "scores")
    st.subheader("Leading compounds", anchor=False)
    table(result.leading, "leading_compounds")
    st.subheader("Samples before and after reference ranges", anchor=False)
    st.plotly_chart(batch_figure(result))
    st.subheader("Groups", anchor=False)
    table(result.groups, "groups")
    if len(result.left_out):
        st.subheader("Not used as samples", anchor=False)
        table(result.left_out, "left_out")
    st.subheader("Matches", anchor=False)
    table(result.matches, "matches")
    st.download_button(
        "Download the report", lambda: report_html(result), "cohort.html", on_click="ignore"
    )
