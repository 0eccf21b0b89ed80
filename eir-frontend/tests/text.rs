//! Reading and printing Core Erlang, and what is said of text that is wrong or too large.
#![cfg(test)]

use eir_frontend::{Error, MAX_BYTES, MAX_DEPTH, MAX_PATTERN_DEPTH, lower, parse, print};
use eir_ir::{Const, Constant, Mfa, Program};
use std::process::Command;

fn module(body: &str) -> String {
    format!("module 'm' ['f'/1] attributes []\n'f'/1 = fun (X) ->\n{body}\nend\n")
}

fn compile(text: &str) -> Result<Program, Error> {
    let program = lower(&parse(text)?)?;
    eir_ir::verify(&program).unwrap();
    Ok(program)
}

fn literal(text: &str) -> Const {
    let module = parse(&format!("module 'm' [] attributes ['a' = {text}] end")).unwrap();
    module.attribute("a").unwrap()
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

#[test]
fn gives_the_outline_of_a_module() {
    let text = "module 'a b' ['f'/0] attributes ['vsn' = [1]]
        'f'/0 = fun () -> 1  'g'/1 = fun (_0) -> _0 end";
    let module = parse(text).unwrap();
    assert_eq!(module.name().as_str(), "a b");
    assert_eq!(module.exports(), [Mfa::new("a b", "f", 0)]);
    assert_eq!(module.definitions(), [Mfa::new("a b", "f", 0), Mfa::new("a b", "g", 1)]);
    let [(name, value)] = module.attributes()[..] else { panic!("expected one attribute") };
    assert_eq!((name.as_str(), value), ("vsn", Const::list(vec![Const::integer(1)], Const::nil())));
}

#[test]
fn reads_literals() {
    assert_eq!(literal(r"'a\'\\\n\e\d\000\200é'"), Const::atom("a'\\\n\x1b\x7f\0\u{80}é"));
    assert_eq!(literal("-0.00000000000000000000e+00"), Const::float(-0.0));
    assert_eq!(literal("1.00000000000000005551e-01"), Const::float(0.1));
    assert_eq!(literal("-18446744073709551616"), Const::integer(-(1i128 << 64)));
    assert_eq!(literal("{16#ff, $a, $\\n}"), literal("{255, 97, 10}"));
    assert_eq!(literal("[97|[98]]"), literal("\"ab\""));
    assert_eq!(literal("[1, 2|3]"), literal("[1|[2|3]]"));
    assert_eq!(literal("~{1=>2, 1=>3}~"), literal("~{1=>3}~"));
    let bits = "#{#<255>(8,1,'integer',['unsigned'|['big']]), #<-3>(3,1,'integer',['big'])}#";
    assert_eq!(*literal(bits).get(), Constant::Bitstring { bytes: vec![255, 0xA0], bits: 11 });
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let clean = module("%% Line 7\ncall 'a':'b'\n(X)");
    let dressed = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(print(&parse(&dressed).unwrap()), print(&parse(&clean).unwrap()));
    assert!(print(&parse(&dressed).unwrap()).contains("-| [7]"));
}

#[test]
fn errors_point_at_the_text_at_fault() {
    let cases = [
        ("let <Y> = X im Y", "im", "unexpected `im`"),
        ("{X, ^}", "^", "unexpected character '^'"),
        ("'open", "'", "this quote is never closed"),
        ("1.0e999", "1.0e999", "this float is out of range"),
        ("37#1", "37#1", "this integer is malformed"),
        ("'g'/256", "256", "an arity is an integer from 0 to 255"),
        ("( X -| [Y] )", "Y", "an annotation must be a literal"),
        ("{X, Yé}", "Yé", "variable Yé is unbound"),
        ("apply 'g'/1(X)", "'g'/1", "'g'/1 is not defined"),
        ("primop 'warp'(X)", "'warp'", "unknown primop 'warp'/1"),
        ("<X, X>", "<X, X>", "expected 1 value(s) here, found 2"),
        ("let <A, B> = X in A", "X", "expected 2 value(s) here, found 1"),
        ("case X of <catch 1> when 'true' -> 1 end", "catch 1", "this is not a pattern"),
        ("{Y = 1}", "Y = 1", "only a pattern can hold `=`"),
        ("try X of Y -> Y catch <E> -> E", "<E>", "a handler takes two or three variables"),
        ("#{#<X>(8,1,'text',[])}#", "'text'", "this is not a type of segment"),
        ("#{#<X>(8,0,'integer',[])}#", "0", "a unit is an integer from 1 to 256"),
        ("X 'f'/1 = fun (Y) -> Y", "fun (Y) -> Y", "'f'/1 is defined twice"),
        ("X 'g'/2 = fun (Y) -> Y", "fun (Y) -> Y", "this fun should take 2 argument(s)"),
        (
            "( letrec 'l'/0 = fun () -> 1 in fun () -> apply 'l'/0 () -| ['letrec_goto'] )",
            "'l'/0",
            "a fun cannot jump to a label outside it",
        ),
    ];
    for (body, culprit, message) in cases {
        let text = module(body);
        let error = compile(&text).unwrap_err();
        assert_eq!((&text[error.span], error.message.as_str()), (culprit, message), "in {body}");
    }
}

#[test]
fn every_truncation_is_an_error_within_the_text() {
    let text = include_str!("awkward.core").trim_end();
    for (length, _) in text.char_indices() {
        let error = parse(&text[..length]).unwrap_err();
        assert!(text[..length].get(error.span).is_some(), "cut at {length}");
    }
    let error = parse("module 'm' [").unwrap_err();
    assert_eq!(error.message, "the text ends before the module does");
}

#[test]
fn a_list_may_be_longer_than_the_nesting_limit() {
    let length = 200_000;
    let string = nested("[97|", "[]", "]", length);
    assert!(matches!(literal(&string).get(), Constant::List(heads, _) if heads.len() == length));
    let computed = module(&format!("fun () -> {}", nested("[X|", "[]", "]", 50_000)));
    assert_eq!(compile(&computed).unwrap().to_string().matches("make_cons").count(), 50_000);
    assert_eq!(print(&parse(&computed).unwrap()).matches("X, ").count(), 49_999);
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let shapes =
        [("{", "}", 1), ("let <X> = X in ", "", 1), ("case X of <X> when 'true' -> ", " end", 2)];
    for (open, close, levels) in shapes {
        let depth = MAX_DEPTH as usize / levels;
        let deepest = module(&nested(open, "X", close, depth - 5));
        compile(&print(&parse(&deepest).unwrap())).unwrap();
        let error = parse(&module(&nested(open, "X", close, depth + 1))).unwrap_err();
        assert_eq!(error.message, "this expression nests more than 10000 levels deep");
    }
    let matching = |depth| {
        let pattern = nested("{", "Y", "}", usize::from(depth));
        compile(&module(&format!("case X of {pattern} when 'true' -> Y end")))
    };
    matching(MAX_PATTERN_DEPTH).unwrap();
    let error = matching(MAX_PATTERN_DEPTH + 1).unwrap_err();
    assert_eq!(error.message, "this pattern nests more than 500 levels deep");
}

#[test]
fn oversized_input_is_refused() {
    assert_eq!(
        parse(&" ".repeat(MAX_BYTES + 1)).unwrap_err().message,
        "the text is longer than 256 MB"
    );
    let error = parse(&module(&format!("'{}'", "é".repeat(256)))).unwrap_err();
    assert_eq!(error.message, "this atom is longer than 255 characters");
    let error = parse(&module(&nested("(", "X", " -| ['a'])", 101))).unwrap_err();
    assert_eq!(error.message, "this has more than 100 annotations");
}

#[test]
fn endless_nesting_is_refused_early_whatever_nests() {
    let openers = "( [ { < ~ X= [1, [1|( do_1_ catch_ apply_ call_ primop_ case_ try_ letrec_in_ \
                   fun()-> let_X=1_in_ receive_after_1->";
    for opener in openers.split(' ').map(|opener| opener.replace('_', " ")) {
        let error = parse(&module(&opener.repeat(150_000))).unwrap_err();
        assert_eq!(error.message, "this expression nests more than 10000 levels deep", "{opener}");
        assert!(error.span.start < 100_100 * opener.len(), "{opener}");
    }
}

#[test]
fn width_is_not_nesting() {
    let items = vec!["( {[X = <>]} -| [1] )"; 110_000].join(",");
    parse(&module(&format!("{{{items}}}"))).unwrap();
}

#[test]
fn otp_compiles_what_is_printed() {
    let printed = print(&parse(include_str!("awkward.core")).unwrap());
    assert_eq!(print(&parse(&printed).unwrap()).lines().count(), printed.lines().count());
    let program = "
        {ok, Text} = file:read_file(hd(init:get_plain_arguments())),
        {ok, Tokens, _} = core_scan:string(binary_to_list(Text)),
        {ok, Core} = core_parse:parse(Tokens),
        {ok, awkward, Beam} = compile:forms(Core, [from_core]),
        {module, _} = code:load_binary(awkward, [], Beam),
        {Atom, Rest} = awkward:f(true),
        {'EXIT', {function_clause, [{awkward, f, [0], Place} | _]}} = (catch awkward:f(0)),
        {custom, Custom} = lists:keyfind(custom, 1, awkward:module_info(attributes)),
        io:format(\"~w\", [{atom_to_list(Atom), Rest, Place, Custom}]),
        halt().";
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("awkward.core");
    std::fs::write(&path, printed).unwrap();
    let mut erl = Command::new("erl");
    erl.env("ERL_CRASH_DUMP_SECONDS", "0").args(["-noshell", "-eval", program, "-extra"]).arg(path);
    let expected = "{[128,39,26085],[1.0e21,-0.0,<<1,2:2>>,#{k => true}],\
        [{file,[233,46,101,120]},{line,3}],[{map,[{1,{tuple,[{bits,7,8}]}}]}]}";
    assert_eq!(String::from_utf8(erl.output().unwrap().stdout).unwrap(), expected);
}
