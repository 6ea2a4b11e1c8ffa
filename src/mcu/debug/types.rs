//! The types of variables, as far as hallsim needs them.

use super::{DebugInfo, dwarf};
use std::{collections::BTreeMap, sync::Arc};

/// How deep types may nest. It also ends the cycles that a damaged file can have.
pub const MAX_DEPTH: u32 = 24;

#[derive(Clone, Debug, Default)]
pub enum Type {
    #[default]
    Unknown,
    /// Enumerations and Booleans too.
    Integer {
        size: u32,
        signed: bool,
    },
    Pointer {
        size: u32,
    },
    Float,
    Array {
        element: Arc<Type>,
        length: u32,
    },
    /// Bit fields are left out.
    Struct {
        size: u32,
        members: Arc<[Member]>,
    },
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub of_type: Type,
}

impl Type {
    pub fn size(&self) -> Option<u32> {
        match self {
            Self::Unknown => None,
            Self::Integer { size, .. } | Self::Pointer { size } | Self::Struct { size, .. } => Some(*size),
            Self::Float => Some(4),
            Self::Array { element, length } => element.size()?.checked_mul(*length),
        }
    }

    /// Whether a pointer begins at the offset, and shares it with no other member of a union.
    pub fn has_pointer_at(&self, offset: u32) -> bool {
        match self {
            Self::Pointer { .. } => offset == 0,
            Self::Array { element, .. } => {
                let within = element.size().and_then(|size| offset.checked_rem(size));
                within.is_some_and(|within| element.has_pointer_at(within))
            }
            Self::Struct { members, .. } => {
                let mut there = members.iter().filter_map(|member| {
                    let within = offset.checked_sub(member.offset)?;
                    (within < member.of_type.size()?).then_some((&member.of_type, within))
                });
                matches!((there.next(), there.next()), (Some((only, within)), None) if only.has_pointer_at(within))
            }
            _ => false,
        }
    }

    /// A structure counts unless the members that are known fill it, since a base class may hold one.
    pub fn may_hold_array(&self) -> bool {
        match self {
            Self::Unknown | Self::Array { .. } => true,
            Self::Struct { size, members } => {
                let is_plain = |member: &Member| {
                    matches!(member.of_type, Self::Integer { .. } | Self::Pointer { .. } | Self::Float)
                };
                let sizes = members.iter().filter_map(|member| member.of_type.size());
                !members.iter().all(is_plain) || sizes.map(u64::from).sum::<u64>() != u64::from(*size)
            }
            _ => false,
        }
    }

    /// The offset and type of the part that `step` names: `3]` for an element, or a member's name.
    pub(super) fn part(&self, step: &str) -> Result<(u32, Self), String> {
        match (self, step.strip_suffix(']')) {
            (Self::Array { element, length }, Some(index)) => {
                let index = index.trim().parse::<u32>().ok().filter(|index| index < length);
                let offset = index.and_then(|index| element.size()?.checked_mul(index));
                let offset = offset.ok_or_else(|| format!("the index must be a number below {length}"))?;
                Ok((offset, Self::clone(element)))
            }
            (Self::Struct { members, .. }, None) => {
                let member = members.iter().find(|member| member.name == step).ok_or_else(|| {
                    let names: Vec<_> = members.iter().map(|member| member.name.as_str()).collect();
                    format!("the members are {}", names.join(", "))
                })?;
                Ok((member.offset, member.of_type.clone()))
            }
            (Self::Unknown, _) => Err("the ELF file does not give its type; build with -gdwarf-2".into()),
            (_, Some(_)) => Err("that is not an array".into()),
            (_, None) => Err("that is not a structure".into()),
        }
    }
}

impl DebugInfo {
    /// Of every variable whose type the file gives, by its address.
    pub fn types(&self, elf: &[u8]) -> BTreeMap<u32, Type> {
        let of_stabs =
            self.symbols.variables.iter().map(|symbol| (symbol.range.start, self.stabs.type_of(symbol)));
        let all = of_stabs.chain(dwarf::types(elf, |_| true).unwrap_or_default());
        all.filter(|(_, of_type)| !matches!(of_type, Type::Unknown)).collect()
    }
}
