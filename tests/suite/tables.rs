//! Tables as people save them.

use simobject::DataTable;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::support::*;

#[test]
fn every_common_form_gives_the_same_table() {
    let clean = DataTable::parse("t.csv", "Time,Wind °\n0,1.5\n0.5,-2000\n").unwrap();
    assert_eq!(clean.rows().collect::<Vec<_>>(), [[0.0, 1.5], [0.5, -2000.0]]);
    let utf16: Vec<u8> = "\u{feff}Time\tWind °\r\n0\t1.5\r\n0.5\t-2000"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        "\u{feff}Time;Wind °\r\n0;1,5\r\n0,5;-2E+003\r\n",
        "Time\tWind °\n0\t1,5\n0,5\t-2000\n",
        "Time | Wind °\n0 | +1.5\n.5 | -2D3\n",
        "Time   \"Wind °\"\n  0    1.5\n  0.5  -2000\n",
        "Log of 12 May\n\nTime,Wind °\n\n0,1.5\n,\n0.5,-2000\n\n\n",
        "2024 trials, north basin\nTime;Wind °\n0;1,5\n0,5;-2000\n",
        "2024 trials\nTime,Wind °\n0,1.5\n0.5,-2000\n",
        "Trials;;\n;;\nTime;Wind °;\n0;1,5;\n0,5;-2000;\n;;\n",
        "sep=;\nTime;Wind °\ns;m/s\n0;1,5\n0,5;-2000\n",
        "\"Time\",\"Wind °\"\r\"0\",\"1,5\"\r\"0,5\",\"-2000\"\r",
        "# made by a logger\n,Time, Wind °\n,0, 1.5\n# a pause\n,0.5, −2000\n",
    ];
    for bytes in texts
        .map(str::as_bytes)
        .into_iter()
        .chain([&utf16[..], b"Time;Wind \xb0\n0;1,5\n0,5;-2000\n"])
    {
        let text = String::from_utf8_lossy(bytes);
        assert_eq!(
            DataTable::parse("t.csv", bytes).unwrap_or_else(|error| panic!("{text}: {error}")),
            clean,
            "{text}"
        );
    }
    let depths = DataTable::parse("t.csv", "Currents\nTime,10,20\n0,1,2\n#1,3,4\n").unwrap();
    assert_eq!((depths.column_index("20").unwrap(), depths.rows().len()), (2, 1));
    let bare = DataTable::parse("t.csv", "0,5;1,5\n1;2\n").unwrap();
    assert_eq!((bare.row(0).unwrap(), bare.column_index("2").unwrap()), (&[0.5, 1.5][..], 1));
}

#[test]
fn a_bad_table_names_its_line_and_column() {
    for (text, parts) in [
        ("Time,Wind\n0,1\n1,calm\n", ["t.csv:3", "column `Wind`: `calm` is not a number"]),
        ("Time,Wind\n0,NaN\n1,2\n", ["t.csv:2", "`NaN`"]),
        ("Time,Wind\nsoon,1\n1,2\n", ["t.csv:2", "column `Time`: `soon`"]),
        ("Time;Wind\ns;m/s\nn/a;1\nn/a;1\n1;2\n", ["t.csv:3", "column `Time`: `n/a`"]),
        ("NaN,1\n1,2\n", ["t.csv:1", "`NaN`"]),
        ("Time Wind\n0s 1\n1 2\n", ["t.csv:2", "`0s`"]),
        ("Time,Wind\n0,1\n#DIV/0!,2\n2,3\n", ["t.csv:3", "`#DIV/0!`"]),
        ("Time,Wind\n0,\n1,2\n", ["t.csv:2", "missing"]),
        ("Time,Wind\n0,1\n\n1\n", ["t.csv:4", "missing"]),
        ("Time,Wind\n0,1\n0,5,1,5\n", ["t.csv:3", "decimal comma"]),
        ("Time,Wind\n0,0,1,5\n0,5,1,5\n", ["t.csv:2", "decimal comma"]),
        ("Time;Wind\n0;1.000,5\n", ["t.csv:2", "`1.000,5`"]),
        ("Time,Wind\n", ["t.csv:1", "no row"]),
    ] {
        assert_error(DataTable::parse("t.csv", text), ErrorKind::Syntax, &parts);
    }
}

#[test]
fn a_scenario_finds_its_table_beside_itself() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let load = |table: &str, columns: &str| {
        let lib = format!("<Lib SimObject='Src/Table' Name='t' File='t.csv' Columns='{columns}'/>");
        std::fs::write(folder.path().join("t.csv"), table)?;
        std::fs::write(
            folder.path().join("in.xml"),
            format!(
                "<Contents><OBJECTS>{lib}</OBJECTS><INTEGRATION><Engine TOutput='1,2'/></INTEGRATION></Contents>"
            ),
        )?;
        Scenario::load(folder.path().join("in.xml"))?.prepare(&Catalog::stock())
    };
    assert_eq!(load("t,a,b\n0,0,0\n2,4,8\n", "b, a")?.engine.read("t.Out")?, [4.0, 2.0]);
    assert_error(
        load("t,a,b\n0,0,0\n", "c"),
        ErrorKind::UnknownName,
        &["no column `c`", "t, a, b"],
    );
    assert_error(
        load("t,a\n1,0\n0,0\n", "a"),
        ErrorKind::InvalidParameter,
        &["the time 0 after 1", "in.xml:1"],
    );
    Ok(())
}
