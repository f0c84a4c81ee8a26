import pytest

from funcform import FuncformWarning

HEADER = "region,shops,sales"
NORTH = ["North,2,10.5", "North,5,20", "North,4,31"]
SOUTH = ["South,1,12", "South,7,40.5"]
SALES = [10.5, 20, 31, 12, 40.5]


def file(*rows):
    return "\n".join([HEADER, *rows])


SUMMARISED = {
    "groups": [*NORTH, "North Total,11,61.5", *SOUTH, "South Total,8,52.5", "Grand Total,19,114"],
    "one label": [*NORTH, "Subtotal,11,61.5", "", *SOUTH, "Subtotal,8,52.5", "", "TOTAL:,19,114"],
    "one subtotal": [*NORTH, "Total North,11,61.5", *SOUTH],
    "a group of one": [*NORTH, "Sum,11,61.5", SOUTH[0], "Sum,1,12", SOUTH[1], "Sum,7,40.5"],
    "groups called Media": [*NORTH, "Media Total,11,61.5", *SOUTH, "Multimedia Total,8,52.5"],
    "above": ["Total,19,114", *NORTH, *SOUTH],
    "above each group": ["Total,11,61.5", *NORTH, "Total,8,52.5", *SOUTH],
    "sorted in": [*NORTH[:1], "Total,19,114", *NORTH[1:], *SOUTH],
    "average": [*NORTH, *SOUTH, "Average,3.8,22.8"],
    "rounded average": [*NORTH, *SOUTH, "Mean,4,23"],
    "group averages": [*NORTH, "North Average,3.67,20.5", *SOUTH, "South Average,4,26.25"],
    "several": [*NORTH, *SOUTH, "Min,1,10.5", "Max,7,40.5", "Total,19,114", "SD,2.39,12.81"],
    "a sum and a rate": [*NORTH, *SOUTH, "Total,19,26.9"],
    "one column": [*NORTH, *SOUTH, "Gesamt,,114"],
    "no label": [*NORTH, *SOUTH, ",19,114"],
    "then a footnote": [*NORTH, *SOUTH, "Total,19,114", "Source: us, 2024"],
}


@pytest.mark.parametrize("kind", SUMMARISED)
def test_totals_and_averages_are_left_out_and_reported(read, kind):
    with pytest.warns(FuncformWarning) as caught:
        assert read(file(*SUMMARISED[kind]))["sales"] == SALES
    assert "as totals or averages" in str(caught[-1].message)


def test_all_rows_keeps_them(read):
    assert len(read(file(*SUMMARISED["groups"]), all_rows=True)["sales"]) == 8


def test_a_label_among_numbers_or_dates_goes_with_its_row(read):
    with pytest.warns(FuncformWarning, match="lines 4 and 7"):
        table = read("year;x\n2023;1,5\n2023;2\n2023 Total;3,5\n2024;1\n2024;4\n2024 Total;5")
    assert table == {"year": [2023, 2023, 2024, 2024], "x": [1.5, 2, 1, 4]}


@pytest.mark.parametrize(
    "rows",
    [
        ["Shell,1,10", "BP,2,20", "Total,3,30", "Eni,9,25"],
        [*NORTH, "Total,3,25", *SOUTH, "Total,6,22"],
        ["Poor,1,1", "Good,3,3", "Average,2,2", "Best,4,4"],
        ["Poor,1,1", "Good,5,5", *["Average,3,3"] * 3],
        ["Average,3,3", "Poor,1,1", "Good,5,5", "Average,3,3"],
        [*NORTH, "Average,4,35"],
        [*NORTH, "Max,5,31"],
        [*NORTH, "Total Recall,4,12", "Sum of Us,4,15", "All Saints,3,15"],
        [*NORTH, ",3,25"],
        ["Ann,1,0", "Bo,2,0", "Total,3,0"],
        ["Ann,1,2", "", "Bo,NA,NA", "Cy,3,4", "Di,4,5", "", "Ed,5,6"],
        ["Ann,NA,NA", "Bo,1,2", "Cy,3,4"],
    ],
    ids=lambda rows: rows[-1],
)
def test_real_rows_stay_whatever_they_are_called(read, rows):
    assert len(read(file(*rows))["sales"]) == len([row for row in rows if row])


def test_a_level_and_a_total_may_share_a_file_and_a_name(read):
    with pytest.warns(FuncformWarning, match="1 row left out.*line 7"):
        assert len(read(file("Total,1,2", *NORTH, "Average,3,5", "Total,15,68.5"))["sales"]) == 5


def test_a_total_that_does_not_add_up_is_kept_and_named(read):
    with pytest.warns(FuncformWarning, match="line 5, 'Total', .*does not add up"):
        assert read(file(*NORTH, "Total,19,114"))["sales"][-1] == 114


@pytest.mark.parametrize(
    "descriptions",
    [
        ["Your name,How happy are you?,How likely to return?", '"{""id"":1}","{""id"":2}",{3}'],
        ["Name,Rating (1-5),Rating (1-5)", "text,number,number"],
        [",Response,Response"],
        ["----,---,---"],
    ],
)
def test_descriptions_under_the_header_are_left_out_and_reported(read, descriptions):
    answers = ["Ann,1,5", "Bo,2,4", "Cy,1,5"] * 10
    with pytest.warns(FuncformWarning, match="left out, as units or descriptions: lines? 2"):
        table = read("\n".join(["name,q1,q2", *descriptions, *answers]))
    assert table == read("\n".join(["name,q1,q2", *answers]))


@pytest.mark.parametrize("row", ["Ann,ill,ill", "Ann,<0.5,<1", "Ann,absent,refused"])
def test_words_for_numbers_do_not_make_a_row_a_heading(read, row):
    for rows in ([row, *NORTH], [*NORTH, "", row, *SOUTH]):
        with pytest.warns(FuncformWarning, match="looks like numbers"):
            assert "Ann" in read(file(*rows))["region"]


@pytest.mark.parametrize(
    "second",
    [
        ["", HEADER, *SOUTH],
        [",,", "Last year,,", HEADER, *SOUTH],
        ["", "", "Costs", "", "item,cost", "rent,5", "pay,6"],
        ["", "item,a,b,c,d", "rent,5,6,7,8", "pay,6,7,8,9"],
        ["Costs", "item,cost,tax", *SOUTH],
        ["", "region,2023,2024", *SOUTH],
    ],
)
def test_a_second_table_is_left_out_and_can_be_read_with_the_option_named(read, second):
    skip = 4 + len(second) - 3
    with pytest.warns(FuncformWarning, match=f"another table.*skip={skip}"):
        assert read(file(*NORTH, *second)) == read(file(*NORTH))
    assert len(next(iter(read(file(*NORTH, *second), skip=skip).values()))) == 2


def test_files_joined_end_to_end_lose_only_their_headers(read):
    with pytest.warns(FuncformWarning, match="header again: line 5"):
        assert read(file(*NORTH, HEADER, *SOUTH))["sales"] == SALES


def test_a_total_leaves_out_what_is_missing(read):
    with pytest.warns(FuncformWarning, match="as totals"):
        assert len(read(file(*NORTH, "East,-9,-9", "Total,11,61.5"), missing=-9)["sales"]) == 4


def test_headings_of_sections_do_not_end_the_table(read):
    with pytest.warns(FuncformWarning, match="fewer cells"):
        assert read("name,year\nAnn,2020\nBo,2021\n\nAsia\nCy,2020\nDi,2022")["name"][-1] == "Di"
