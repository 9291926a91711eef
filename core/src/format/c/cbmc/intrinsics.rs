//! Defines the verification intrinsics of the sources, so that an exported test program links.

use std::fmt::{self, Write};

use crate::ir::{Body, Intrinsic, Program, Type, TypeId, print};

/// Writes the definitions that must precede the sources of `program`: a function for each intrinsic that the sources
/// declare, and a macro for any other. A violated assumption or assertion traps.
pub fn write_intrinsic_definitions(out: &mut String, program: &Program) -> fmt::Result {
    let types = &program.types;
    for (name, &(intrinsic, declared_type)) in &program.intrinsics {
        if program.functions_named(name).any(|function| !matches!(function.body, Body::Missing)) {
            continue;
        }
        let (macro_parameters, condition) = if intrinsic == Intrinsic::Fail { ("", "0") } else { ("p0, ...", "(p0)") };
        let check = format!("({condition} ? (void)0 : __builtin_trap())");
        let Some(signature) = declared_type.and_then(|ty| types.get_signature(ty)) else {
            writeln!(out, "#ifndef {name}\n#define {name}({macro_parameters}) {check}\n#endif\n")?;
            continue;
        };
        let format_parameter =
            |(index, &ty): (usize, &TypeId)| print::format_declaration(types, ty.into(), &format!("p{index}"));
        let parameters = match (&signature.parameters[..], intrinsic) {
            ([], Intrinsic::Fail) => "void".to_owned(),
            ([], _) => "int p0".to_owned(),
            (parameters, _) => Vec::from_iter(parameters.iter().enumerate().map(format_parameter)).join(", "),
        };
        let declaration = print::format_declaration(types, signature.result.into(), &format!("{name}({parameters})"));
        let end = if types[signature.result] == Type::Void { "" } else { " return 0;" };
        writeln!(out, "{declaration} {{ {check};{end} }}\n")?;
    }
    Ok(())
}
