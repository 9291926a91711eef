//! A target combined with the compiler options that change its types and layouts.

use fencepost_solver::domain::IntKind;
use serde::{Deserialize, Serialize};

use super::Target;

/// gcc's options that change the data model. The default value keeps the target's own choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct DataModelOptions {
    /// `true` for `-fsigned-char`, `false` for `-funsigned-char`.
    pub signed_char: Option<bool>,
    /// `true` for `-fshort-enums`, `false` for `-fno-short-enums`.
    pub short_enums: Option<bool>,
    /// `-fpack-struct`: every struct and union is `packed`, and `#pragma pack` is ignored.
    pub pack_struct: bool,
    /// The `N` of `-fpack-struct=N`: the maximum alignment of a member in bytes, where no `#pragma pack` is active.
    pub max_member_alignment: Option<u8>,
    /// Whether the compiler may fuse a floating-point multiplication and an addition: the processor has such an
    /// instruction, and `-ffp-contract` is not `off`.
    pub fp_contract: Option<bool>,
}

impl DataModelOptions {
    /// Returns an error message if gcc rejects these options.
    pub fn validate(self) -> Result<(), String> {
        match self.max_member_alignment {
            None | Some(1 | 2 | 4 | 8 | 16) => Ok(()),
            Some(alignment) => Err(format!("the alignment of -fpack-struct must be 1, 2, 4, 8 or 16, not {alignment}")),
        }
    }
}

/// The sizes, signedness and layouts of the types of one build. Two values are equal if they describe the same types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataModel {
    pub target: Target,
    pub is_char_signed: bool,
    pub has_short_enums: bool,
    /// See [`DataModelOptions::pack_struct`].
    pub packs_structs: bool,
    /// See [`DataModelOptions::max_member_alignment`].
    pub max_member_alignment: Option<u8>,
    /// See [`DataModelOptions::fp_contract`].
    pub may_contract: bool,
}

impl DataModel {
    pub fn new(target: Target, options: DataModelOptions) -> Self {
        Self {
            target,
            is_char_signed: options.signed_char.unwrap_or(target.char_is_signed()),
            has_short_enums: options.short_enums.unwrap_or(target == Target::ArmNoneEabi),
            packs_structs: options.pack_struct,
            max_member_alignment: options.max_member_alignment,
            may_contract: options.fp_contract.unwrap_or(target == Target::Aarch64),
        }
    }

    /// Returns the width and signedness of plain `char`.
    pub fn get_char_kind(self) -> IntKind {
        IntKind { bits: 8, signed: self.is_char_signed }
    }

    /// Returns the gcc flags that select this data model. Omits those that are the target's default.
    pub fn list_gcc_flags(self) -> Vec<String> {
        let (default, mut flags) = (Self::from(self.target), Vec::new());
        if self.is_char_signed != default.is_char_signed {
            flags.push(if self.is_char_signed { "-fsigned-char" } else { "-funsigned-char" }.into());
        }
        if self.has_short_enums != default.has_short_enums {
            flags.push(if self.has_short_enums { "-fshort-enums" } else { "-fno-short-enums" }.into());
        }
        if self.packs_structs {
            flags.push("-fpack-struct".into());
        }
        flags.extend(self.max_member_alignment.map(|alignment| format!("-fpack-struct={alignment}")));
        flags
    }
}

impl From<Target> for DataModel {
    fn from(target: Target) -> Self {
        Self::new(target, DataModelOptions::default())
    }
}
