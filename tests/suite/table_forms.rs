//! Tables from loggers, spreadsheets and scripts: the time, unused columns, and decimal marks.

use simobject::library::{Table, TableParams};
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};
use simobject::{DataTable, DecimalMark, Separator, TableOptions};

use crate::support::*;

/// Gives each row as its time and then its values.
fn read(text: &str, options: &TableOptions) -> Result<Vec<Vec<f64>>> {
    let table = DataTable::parse_with("t.csv", text, options)?;
    let order = [&[table.time_index()], table.value_indices()].concat();
    Ok(table.rows().map(|row| order.iter().map(|&column| row[column]).collect()).collect())
}

fn speed() -> TableOptions {
    TableOptions::new().columns(["Speed"])
}

#[track_caller]
fn assert_clean(text: &str, options: &TableOptions) {
    for text in [text.to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\r")] {
        let rows = read(&text, options).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(rows, [[0.0, 4.0], [0.5, 7.5], [2.0, 6.0]], "{text:?}");
    }
}

#[test]
fn scripts_and_loggers_give_the_clean_table_with_or_without_named_columns() {
    for text in [
        // pandas and R write an index.
        ",Time,Speed\n0,0.0,4\n1,0.5,7.5\n2,2.0,6\n",
        "\"\",\"Time\",\"Speed\"\n\"1\",0,4\n\"2\",0.5,7.5\n\"3\",2,6\n",
        "\"\";\"Time\";\"Speed\"\n\"a\";0;4\n\"b\";0,5;7,5\n\"c\";2;6\n",
        "\"Time\" \"Speed\"\n\"1\" 0 4\n\"2\" 0.5 7.5\n\"3\" 2 6\n",
        "\"Time\",\"Speed\"\n\"1\",0,4\n\"2\",0.5,7.5\n\"3\",2,6\n",
        "Time\tSpeed\n1\t0\t4\n2\t0.5\t7.5\n3\t2\t6\n",
        "#,Time,Speed\n1,0,4\n2,0.5,7.5\n3,2,6\n",
        // numpy puts the header behind a `#`.
        "# Time Speed\n0.0e+00 4.0e+00\n5.0e-01 7.5e+00\n2.0e+00 6.0e+00\n",
        "# Time, Speed\n0 4\n0.5 7.5\n2 6\n",
        "# run 5\n#Time,Speed\n# s,m/s\n# -----\n0,4\n0.5,7.5\n2,6\n",
        "# Speed Time\n4,0\n7.5,0.5\n6,2\n",
        // The time has a name, in any place.
        "Speed,TIME\n4,0\n7.5,0.5\n6,2\n",
        "Speed,t\n4,0\n7.5,0.5\n6,2\n",
        "Speed,T\n4,0\n7.5,0.5\n6,2\n",
        "Speed;time (s)\n4;0\n7,5;0,5\n6;2\n",
        "Speed Time [s]\n4 0\n7.5 0.5\n6 2\n",
        "Speed,time_s\n4,0\n7.5,0.5\n6,2\n",
        // The time is a clock's reading or a stamp.
        "Time,Speed\n09:59:59,4\n09:59:59.5,7.5\n10:00:01,6\n",
        "Time;Speed\n23:59:59;4\n23:59:59,500;7,5\n24:00:01;6\n",
        "Time,Speed\n0:00:00,4\n0:00:00.5,7.5\n0:00:02,6\n",
        "Time,Speed\n0 days 23:59:59,4\n0 days 23:59:59.500000,7.5\n1 days 00:00:01,6\n",
        "When,Speed\n2024-02-28 23:59:59,4\n2024-02-28 23:59:59.5,7.5\n2024-02-29 00:00:01,6\n",
        "Time,Speed\n2024-03-31T01:59:59+01:00,4\n2024-03-31T00:59:59.5Z,7.5\n2024-03-31T03:00:01+02:00,6\n",
        "2024-03-01 12:00:00\nStamp,Speed\n2024-03-01,4\n2024-03-01 00:00:00.5,7.5\n20240301T000002,6\n",
        "Datum;Zeit;Speed\n2024-02-28;23:59:59;4\n2024-02-28;23:59:59,5;7,5\n2024-02-29;00:00:01;6\n",
        "Date Clock Speed\n2024-02-28 23:59:59 4\n2024-02-28 23:59:59.5 7.5\n2024-02-29 00:00:01 6\n",
        "TIME,SPEED\n0,4\n0.5,7.5\n2,6\n",
        // Units stand below the header.
        "Time,Speed\nsec,knots\n0,4\n0.5,7.5\n2,6\n",
        "Time,Speed\nseconds,\n0,4\n0.5,7.5\n2,6\n",
        "Time,Speed\n,knots\n0,4\n0.5,7.5\n2,6\n",
        "Time,Speed\ns,1\n0,4\n0.5,7.5\n2,6\n",
        "Time,Speed\ns,t\n0,4\n0.5,7.5\n2,6\n",
        "Zeit;Speed\nsec;Knoten\n0;4\n0,5;7,5\n2;6\n",
        "Site,North\nTime,Speed\n[s],[knots]\n,mean\n0,4\n0.5,7.5\n2,6\n",
        "Time,12:00:00\nSeconds,Speed\n0,4\n0.5,7.5\n2,6\n",
        // Quotes stand after spaces, or are left open.
        "\"Time\", \"Speed\"\n0, 4\n0.5,  \"7.5\"\n2, 6\n",
        "Time,Speed\n0,4\n# moved,\"north\n0.5,7.5\n# by 5\"\n2,6\n",
        "\"Trial 5\nTime,Speed\n0,4\n0.5,7.5\n2,6\n\x1a",
        // A column holds only text.
        "Status,Time,Speed\nOK,0,4\nOK,0.5,7.5\nFAULT,2,6\n",
        "Time,Speed,Note\n0,4,\"two\nlines\"\n0.5,7.5,\"open\n2,6,\n",
        "Stamp,Time,Speed\n2024-03-01 12:00:00,0,4\n2024-03-01 12:00:09,0.5,7.5\n2024-03-01 12:00:10,2,6\n",
        "Time Speed\n0 4\n0,5 7,5\n2 6\n",
    ] {
        assert_clean(text, &speed());
        assert_clean(text, &TableOptions::new());
    }
}

#[test]
fn a_column_that_is_not_used_may_hold_anything() {
    for text in [
        "Sample,Time,Speed\n1,0,4\n2,0.5,7.5\n3,2,6\n",
        "Time,Temp,Speed\n0,,4\n0.5,NaN,7.5\n2,#N/A,6\n",
        "Time,Speed,Temp\n0,4\n0.5,7.5,20\n2,6,hot,a remark\n",
        "Temp,Time,Speed\nNA,0,4\n,0.5,7.5\n20,2,6\n",
        "Temp,Time,Speed,Depth\nlow,0,4,\n21,0.5,7.5,1\n20,2,6,1\n",
        "Date,Time,Speed\n01.03.2024,12:00:00,4\n01.03.2024,12:00:00.5,7.5\n01.03.2024,12:00:02,6\n",
        "Time,Speed,Load\n0,4,\"1,200\"\n0.5,7.5,1 kN\n2,6,\n",
    ] {
        assert_clean(text, &speed());
    }
}

#[test]
fn a_column_that_only_seems_to_be_the_time_is_not_taken() {
    let none = TableOptions::new();
    for text in [
        "Zeit,T\n0,4\n0.5,7.5\n2,6\n",
        "Zeit,T (K)\n0,4\n0.5,7.5\n2,6\n",
        "Zeit,t\n0,4\n0.5,7.5\n2,6\n",
        "T,t\n4,0\n7.5,0.5\n6,2\n",
        "t,T\n0,4\n0.5,7.5\n2,6\n",
        "T,Time\n4,0\n7.5,0.5\n6,2\n",
        "Zeit,Time constant\n0,4\n0.5,7.5\n2,6\n",
        "# against time\n0 4\n0.5 7.5\n2 6\n",
    ] {
        assert_clean(text, &none);
    }
    let rising = read("Zeit,T\n0,20\n5,21\n", &none.clone().columns(["T"]));
    assert_eq!(rising.unwrap(), [[0.0, 20.0], [5.0, 21.0]]);
    // The remark has a word for each column, and the columns still answer to their numbers.
    assert_clean("# wind log\n0 4\n0.5 7.5\n2 6\n", &none.clone().columns(["2"]));
    assert_error(read("a,t,Time\n1,2,3\n", &none), ErrorKind::DuplicateName, &["`TimeColumn`"]);
}

#[test]
fn the_decimal_mark_is_settled_from_all_cells() {
    for (text, last) in [
        ("Time,Load\n0,950.5\n1,\"1,200\"\n", 1200.0),
        ("Time,Load\n0.0,950\n1,\"1,200\"\n", 1200.0),
        ("Time,Load\n0,\"1,200.50\"\n1,\"-12,500,000.25\"\n", -12_500_000.25),
        ("Zeit;Last\n0,0;950\n1,0;1.200\n", 1200.0),
        ("Zeit;Last\n0;0,5\n1;1.200,5\n", 1200.5),
        ("Zeit;Last\n0;950\n1;1\u{a0}200,5\n", 1200.5),
        ("Zeit;Last\n0;950\n1;1'200\n", 1200.0),
        ("Time,Load\n0,\"0,125\"\n1,\"1,200\"\n", 1.2),
        ("Time;Load\n0;1,125\n1;1,200\n", 1.2),
        ("Time;Load\n0;0.5\n1;1.200\n", 1.2),
        ("Time,Load\n0,950\n1,1.200\n", 1.2),
        ("Time\tLoad\n0\t2\n1\t1.125\n", 1.125),
        ("Time\tLoad\n0\t2500\n1\t1,125\n", 1.125),
        ("Time;Load\n0.5;1,25\n1.0;1,250\n", 1.25),
    ] {
        let rows =
            read(text, &TableOptions::new()).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(rows[1][1], last, "{text}");
    }
}

#[test]
fn a_mark_that_may_separate_thousands_is_refused_until_it_is_given() {
    for (text, with_point, with_comma) in [
        ("Time,Load\n0,950\n1,\"1,200\"\n", 1200.0, 1.2),
        ("Time\tLoad\n0\t2,500\n1\t1,200\n", 1200.0, 1.2),
        ("Time\tLoad\n0\t950\n1\t1.200\n", 1.2, 1200.0),
        ("Time;Load\n0;950\n1;1.250\n", 1.25, 1250.0),
        ("Time;Load\n0;950\n1;1,200\n", 1200.0, 1.2),
        ("Time,Load,Gauges\n0,950,\"3,4\"\n1,1.200,\"3,5\"\n", 1.2, 1200.0),
    ] {
        let options = TableOptions::new().columns(["Load"]);
        assert_error(read(text, &options), ErrorKind::Syntax, &["thousands", "Decimal=", "`Load`"]);
        for (mark, value) in [(DecimalMark::Point, with_point), (DecimalMark::Comma, with_comma)] {
            assert_eq!(read(text, &options.clone().decimal(mark)).unwrap()[1][1], value, "{text}");
        }
    }
    let point = TableOptions::new().decimal(DecimalMark::Point);
    assert_error(read("t;a\n0;1,5\n", &point), ErrorKind::Syntax, &["t.csv:2:3", "decimal point"]);
}

#[test]
fn options_say_what_the_file_does_not() {
    let new = TableOptions::new;
    assert_clean("n,Sek,Speed\n1,0,4\n2,0.5,7.5\n3,2,6\n", &speed().time_column("Sek"));
    assert_clean("Time,Sek,Speed\na,0,4\nb,0.5,7.5\nc,2,6\n", &speed().time_column("Sek"));
    assert_clean("4,0\n7.5,0.5\n6,2\n", &new().time_column("2"));
    assert_clean("0 4\n0,5 7,5\n2 6\n", &new().separator(Separator::Space));
    assert_clean("1,2\n3,4\n\nTime,Speed\ns,1\n0,4\n0.5,7.5\n2,6\n", &speed().header_row(4));
    assert_clean("Rate;5\n# Time;Speed\n0;4\n0,5;7,5\n2;6\n", &speed().header_row(2));
    assert_clean("0,10\n0,4\n0.5,7.5\n2,6\n", &new().columns(["10"]).header_row(1));
    assert_clean("Site,North\n0,4\n0.5,7.5\n2,6\n", &new().columns(["2"]).header_row(0));
    for line in [3, 9, usize::MAX] {
        let refused = read("t,a\n0,1\n1,2\n", &new().header_row(line));
        assert_error(refused, ErrorKind::InvalidParameter, &["`HeaderRow`"]);
    }
}

#[test]
fn no_row_is_lost_and_no_cell_slips_into_another_column() {
    for (text, parts) in [
        ("Time,Speed,Temp\nsoon,1,\n1,2,3\n", ["t.csv:2:1", "`TimeColumn`"]),
        ("Time,Speed,Temp\n,1,5\n1,2,3\n", ["t.csv:2:1", "missing"]),
        ("Time,Speed\n12:00:00,1\n12:00:61,2\n2,3\n", ["t.csv:", "hh:mm:ss"]),
        ("Time,Speed\n12:00,1\n12:01,2\n", ["t.csv:", "hh:mm:ss"]),
        ("Time,Speed\n01/02/2024,1\n01/03/2024,2\n", ["t.csv:", "ISO 8601"]),
        ("Time,Speed\n2024-02-28,1\n2024-02-30,2\n", ["t.csv:3:1", "`2024-02-30`"]),
        ("Time,Speed\n2024-03-01T00:00Z,1\n2024-03-01T01:00,2\n", ["t.csv:3:1", "time zone"]),
        ("Date,Speed,Hour\n2024-03-01,1,8\n2024-03-01,2,9\n", ["t.csv:3:1", "time of day"]),
        ("Time,Speed\n1 Mar 2024 12:00,1\n2 Mar 2024 12:00,2\n", ["t.csv:", "ISO 8601"]),
        ("Time Speed Temp\n0 1 20\n1 21\n", ["t.csv:3:1", "missing"]),
        ("Time,Speed,Note\n0,1,\"\n1,2,\"\n2,3,x\n", ["t.csv:2:1", "quote"]),
        ("Time,Speed\n0,950\n1,1,200\n", ["t.csv:3:1", "thousands"]),
        ("Time,Temp,Speed\n0,5,1\n1,5,calm\n", ["t.csv:3:5", "`calm`"]),
    ] {
        assert_error(read(text, &speed()), ErrorKind::Syntax, &parts);
    }
}

#[test]
fn scenarios_and_parameters_take_the_options() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("t.csv");
    std::fs::write(&file, "1\t2\nn\tSek\tLast\n1\t0\t950\n2\t2\t1.250\n")?;
    let at_one = |attributes: &str| -> Result<f64> {
        let text = format!(
            "<Contents><OBJECTS><Lib SimObject='Src/Table' Name='t' {attributes}/></OBJECTS>\
             <INTEGRATION><Engine TOutput='1,2'/></INTEGRATION></Contents>"
        );
        let name = folder.path().join("in.xml").display().to_string();
        Ok(Scenario::parse(&name, text)?.prepare(&Catalog::stock())?.engine.read("t.Out")?[0])
    };
    let given = "File='t.csv' Columns='Last' TimeColumn='Sek' HeaderRow='2'";
    assert_eq!(at_one(&format!("{given} Separator='tab' Decimal=','"))?, 1100.0);
    let kind = ErrorKind::InvalidParameter;
    assert_error(at_one(&format!("{given} Separator=':'")), kind, &["`Separator`", "semicolon"]);
    assert_error(at_one("Rows='0,1' Decimal='.'"), kind, &["`Decimal` needs a `File`"]);

    let params = TableParams::file(file).columns(&["Last"]).time_column("Sek").header_row(2);
    let mut model = Model::new();
    model.add::<Table>("t", params.separator(Separator::Tab).decimal(DecimalMark::Comma))?;
    assert_eq!(Engine::builder(model).start_time(1.0).build()?.read("t.Out")?, [1100.0]);
    Ok(())
}
