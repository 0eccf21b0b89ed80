//! The text form reads back what it writes, and says where other text goes wrong.
#![cfg(test)]

use eir_ir::{Graph, Op, parse, verify};

const SAMPLES: [&str; 3] = [
    include_str!("samples/eir.eir"),
    include_str!("samples/cps.eir"),
    include_str!("samples/low.eir"),
];

fn with_line(line: &str) -> String {
    format!("function m:f/0 {{\nblock0:\n    {line}\n    unreachable\n}}")
}

fn error(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

#[test]
fn samples_print_as_they_are_written() {
    for sample in SAMPLES {
        let program = parse(sample).unwrap();
        verify(&program).unwrap();
        assert_eq!(program.to_string(), sample);
    }
}

#[test]
fn line_endings_a_bom_and_comments_change_nothing() {
    let messy = format!("\u{feff}% A comment.\n{}", SAMPLES[0].replace('\n', " % more\r\n\r\n"));
    assert_eq!(parse(&messy).unwrap().to_string(), SAMPLES[0]);
}

#[test]
fn constants_are_in_erlang_syntax() {
    for text in [
        "-123456789012345678901234567890",
        "{0.1, -0.0, 1.0e300, 5.0e-324}",
        r"[a, 'B', 'fun', '', 'it\'s\n\x{0}%', 'é' | b]",
        r#"{"a \"b\"", [1, 2], [], {}, #{}}"#,
        "#{a => #{[] => 1}, 1 => 2}",
        r#"[<<>>, <<0, "abc", 255, 5:3>>, fun lists:map/2]"#,
    ] {
        let program = parse(&with_line(&format!("v0 = const {text}"))).unwrap();
        let function = &program.functions[0];
        let Op::Const(term) = function.blocks[function.entry].insts[0].op else { panic!() };
        assert_eq!(term.to_string(), text);
    }
}

#[test]
fn nesting_does_not_use_the_stack() {
    let deep = format!("{}{}", "[{".repeat(20_000), "}]".repeat(20_000));
    assert!(parse(&with_line(&format!("v0 = const {deep}"))).unwrap().to_string().contains(&deep));
    let clause = format!("match else block0\n| {}", "{".repeat(100_000));
    assert_eq!(error(&with_line(&clause)), "4:204: patterns nest at most 200 deep");
}

#[test]
fn errors_say_where() {
    for (line, expected) in [
        ("v1 = frob v0", "3:10: expected an operation or a terminator, found `frob`"),
        ("v1 = const {1 2}", "3:19: expected `}`, found `2}`"),
        ("v1 = const 'abc", "3:16: this quote is never closed"),
        ("v1 = const 1.0e999", "3:16: expected a number, found `1.0e999`"),
        ("v1 = const #{a => 1, a => 2}", "3:32: the map that ends here has a key twice"),
        ("v1 = const <<9:3>>", "3:18: a segment has 1 to 8 bits, and a value that fits them"),
        ("v1 = int", "3:13: expected a word operator, but the line ends"),
        ("v1 = select v0, v0, v0", "3:5: v1 needs a type, as in `v1: word`"),
        ("v4000000000 = word 1", "3:5: this number is too large for a text of this size"),
        ("jump block7\nblock1:", "3:10: block7 is not defined"),
        ("return\nblock0:", "4:1: block0 is defined twice"),
    ] {
        assert_eq!(error(&with_line(line)), expected);
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut refused = 0;
    for sample in SAMPLES {
        for (at, c) in sample.char_indices() {
            let (before, after) = (&sample[..at], &sample[at + c.len_utf8()..]);
            for middle in ["", "é", "9"] {
                match parse(&format!("{before}{middle}{after}")) {
                    Ok(program) if verify(&program).is_ok() => {
                        let printed = program.to_string();
                        assert_eq!(parse(&printed).unwrap().to_string(), printed);
                    }
                    _ => refused += 1,
                }
            }
            refused += usize::from(parse(before).is_err());
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_graph_has_labelled_edges_and_escaped_text() {
    let graph = Graph(&parse(SAMPLES[0]).unwrap()).to_string();
    assert!(graph.contains("f0_block4 -> f0_block6 [label=\"catch\"];"), "{graph}");
    assert!(graph.contains(r#"const \"text\"\l"#), "{graph}");
}
