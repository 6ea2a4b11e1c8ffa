//! Finds a variable, or a part of one, by the way that C would name it.

use super::{DebugInfo, Type, dwarf, symbols::Symbol};
use crate::input::{Error, nearest};
use std::ops::Range;

/// Where a firmware's variable is kept, lowest byte first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// In the data space.
    pub address: u32,
    /// In bytes.
    pub size: usize,
    /// False if the file does not say.
    pub signed: bool,
}

impl Variable {
    pub fn addresses(&self) -> Range<u32> {
        self.address..self.address.saturating_add(self.size as u32)
    }
}

impl DebugInfo {
    pub fn variable(&self, elf: &[u8], path: &str) -> Result<Variable, Error> {
        let mut steps = path.split(['.', '[']).map(str::trim);
        let symbol = self.symbol(steps.next().unwrap_or_default())?;
        let (mut address, mut size) = (symbol.range.start, symbol.range.len());
        let of_dwarf = dwarf::types(elf, |at| at == address).and_then(|types| types.into_iter().next());
        let mut of_type = of_dwarf.map_or_else(|| self.stabs.type_of(symbol), |(_, of_type)| of_type);
        for step in steps {
            let (offset, part) =
                of_type.part(step).map_err(|cause| Error::new(format!("cannot find `{path}`: {cause}")))?;
            (address, size) = (address.saturating_add(offset), part.size().unwrap_or(0) as usize);
            of_type = part;
        }
        match of_type {
            Type::Float => Err(Error::new(format!("`{path}` is a float, and only integers can be read"))),
            _ if size == 0 || address as usize + size > symbol.range.end as usize => {
                Err(Error::new(format!("the ELF file does not say where `{path}` is")))
            }
            _ => {
                let signed = matches!(of_type, Type::Integer { signed: true, .. });
                Ok(Variable { address, size, signed })
            }
        }
    }

    /// A name may leave out its function, class or module, if no other is spelled that way.
    fn symbol(&self, name: &str) -> Result<&Symbol, Error> {
        let all = || self.symbols.variables.iter();
        let mut found: Vec<_> = all().filter(|symbol| symbol.name == name).collect();
        if found.is_empty() {
            let suffix = format!("::{name}");
            found.extend(all().filter(|symbol| symbol.name.ends_with(&suffix)));
        }
        let error = Error::new(format!("the firmware has no variable `{name}`"));
        match found[..] {
            [symbol] => Ok(symbol),
            [] if all().next().is_none() => {
                Err(error.help("names are only in the .elf file, if it is not stripped"))
            }
            [] => {
                let near = nearest(name, all().map(|symbol| symbol.name.as_str()));
                let guess = near.map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
                Err(error.help(format!(
                    "{guess}It must be global or static, and `volatile` keeps the compiler from removing it"
                )))
            }
            _ => {
                let names: Vec<_> = found.iter().map(|symbol| symbol.name.as_str()).collect();
                Err(Error::new(format!("the firmware has several variables `{name}`: {}", names.join(", "))))
            }
        }
    }
}
