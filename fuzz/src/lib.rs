//! What must hold for any text at all. Each check panics if it does not, and says whether the text was
//! accepted.

/// An error lies within the text, what is printed reads back, and what is lowered is valid IR.
pub fn core(text: &str) -> bool {
    let lowered = eir_frontend::parse(text).and_then(|module| {
        let program = eir_frontend::lower(&module)?;
        Ok((program, eir_frontend::print(&module)))
    });
    match &lowered {
        Ok((program, printed)) => {
            eir_ir::verify(program).expect("lowering makes valid IR");
            eir_frontend::parse(printed).expect("printed Core reads back");
        }
        Err(error) => assert!(text.get(error.span.clone()).is_some(), "{error:?}"),
    }
    lowered.is_ok()
}

/// The verifier copes with whatever parses, and a valid program prints the same after a round trip.
pub fn ir(text: &str) -> bool {
    let valid = eir_ir::parse(text).ok().filter(|program| eir_ir::verify(program).is_ok());
    let Some(printed) = valid.map(|program| program.to_string()) else { return false };
    assert_eq!(eir_ir::parse(&printed).expect("printed IR reads back").to_string(), printed);
    true
}
