//! The ways to misuse memory, and their words.

use super::{Block, Calls, Static};
use crate::events::FindingKind;

/// How many of the lines that hold the heap are named.
const MAX_HOLDERS: usize = 3;

const USE_LESS_RAM: &str = "use less RAM: keep constant strings and tables in flash (F, PROGMEM), shrink large \
                            local arrays, or bound the recursion";
const CHECK_THE_INDEX: &str = "check the index or the length against the size: the last of N elements is \
                               N - 1, and a string needs a byte for its terminating zero";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misuse {
    StackInStatics {
        room: u32,
        variable: Option<Static>,
    },
    StackInHeap {
        room: u32,
        block: Block,
    },
    /// The stack lay in one of the two.
    TaskStackOverflow {
        variable: Option<Static>,
        block: Option<Block>,
    },
    /// With the variable that held the pointer, and the last request that the allocator refused, if there are such.
    NullWrite {
        holder: Option<Static>,
        address: u32,
        refused: Option<Refusal>,
    },
    NullCall {
        variable: Option<Static>,
    },
    /// Of a virtual method, or of a function that a structure holds.
    NullObjectCall,
    NullReturn,
    VariableOverflow {
        from: Static,
        into: Option<Static>,
        upwards: bool,
    },
    BlockOverflow {
        block: Block,
        upwards: bool,
    },
    FrameOverflow {
        function: String,
    },
    UseAfterFree {
        block: Block,
        writes: bool,
    },
    DoubleFree(Block),
    InvalidFree {
        address: u32,
    },
    OutOfMemory {
        size: u32,
        held: Vec<Block>,
    },
    TooLarge {
        size: u32,
        capacity: u32,
    },
    /// A value from a block that these calls allocated decided something before it was written.
    Uninitialised(Calls),
}

/// A request that the allocator gave null for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub size: u32,
    pub calls: Calls,
    /// The blocks that have used the heap up, unless a finding has named them already.
    pub held: Vec<Block>,
}

impl Misuse {
    pub fn kind(&self) -> FindingKind {
        match self {
            Self::StackInStatics { .. } | Self::StackInHeap { .. } | Self::TaskStackOverflow { .. } => {
                FindingKind::StackOverflow
            }
            Self::NullWrite { .. } | Self::NullCall { .. } | Self::NullObjectCall | Self::NullReturn => {
                FindingKind::NullPointer
            }
            Self::VariableOverflow { .. } | Self::BlockOverflow { .. } | Self::FrameOverflow { .. } => {
                FindingKind::BufferOverflow
            }
            Self::UseAfterFree { .. } | Self::DoubleFree(_) | Self::InvalidFree { .. } => {
                FindingKind::UseAfterFree
            }
            Self::OutOfMemory { .. } => FindingKind::OutOfMemory,
            Self::TooLarge { .. } => FindingKind::AllocationRefused,
            Self::Uninitialised(_) => FindingKind::UninitialisedMemory,
        }
    }

    /// `line` gives the source line that some calls come from.
    pub fn message(&self, line: &dyn Fn(&[u32]) -> String) -> String {
        let sized = |variable: &Static| format!("`{}` ({} bytes)", variable.name, variable.range.len());
        let allocated = |block: &Block| {
            format!("the {} bytes allocated by {}", block.range.len(), line(&block.allocated))
        };
        let freed = |block: &Block| line(block.freed.as_deref().unwrap_or_default());
        let side = |upwards: bool| if upwards { "past the end" } else { "before the start" };
        match self {
            Self::StackInStatics { room, variable } => {
                let first = variable.as_ref().map(|variable| format!(", `{}` first", variable.name));
                let first = first.unwrap_or_default();
                format!("the stack outgrew its {room} bytes and reached the static variables{first}")
            }
            Self::StackInHeap { room, block } => {
                format!("the stack outgrew its {room} bytes and reached the heap, at {}", allocated(block))
            }
            Self::TaskStackOverflow { variable, block } => {
                let holder = variable.as_ref().map(sized).or(block.as_ref().map(allocated));
                format!("a task's stack outgrew {}", holder.unwrap_or("its room".into()))
            }
            Self::NullWrite { holder, address, refused } => {
                let name = holder.as_ref().map(|holder| format!(" in `{}`", holder.name)).unwrap_or_default();
                let cause = refused.as_ref().map(|Refusal { size, calls, held }| {
                    let refusal = format!(", after the heap had refused {size} bytes to {}", line(calls));
                    if held.is_empty() { refusal } else { format!("{refusal}: {}", holders(held, line)) }
                });
                format!(
                    "a write through a null pointer{name} went to address {address}{}",
                    cause.unwrap_or_default()
                )
            }
            Self::NullCall { variable } => {
                let name = variable.as_ref().map(|variable| format!(", `{}`,", variable.name));
                let name = name.unwrap_or_default();
                format!("a call through a null pointer{name} started the firmware again, with no reset")
            }
            Self::NullObjectCall => "a method was called through a null pointer to its object".into(),
            Self::NullReturn => "a function returned to address 0, which started the firmware again".into(),
            Self::VariableOverflow { from, into, upwards } => {
                let into = into.as_ref().map(|into| format!(", into `{}`", into.name)).unwrap_or_default();
                format!("a store went {} of {}{into}", side(*upwards), sized(from))
            }
            Self::BlockOverflow { block, upwards } => {
                format!("a store went {} of {}", side(*upwards), allocated(block))
            }
            Self::FrameOverflow { function } => {
                format!("a store went past the end of a local array of {function}, over its return address")
            }
            Self::UseAfterFree { block, writes } => {
                let verb = if *writes { "written" } else { "read" };
                format!("{} were {verb} after {} had freed them", allocated(block), freed(block))
            }
            Self::DoubleFree(block) => {
                format!("{} were freed again, after {} had freed them", allocated(block), freed(block))
            }
            Self::InvalidFree { address } => {
                format!("address {address:#06x} was freed, but no block in use begins there")
            }
            Self::OutOfMemory { size, held } => {
                format!("the heap is used up, and refused {size} bytes: {}", holders(held, line))
            }
            Self::TooLarge { size, capacity } => {
                format!("the heap refused {size} bytes, since it has room for {capacity} at most")
            }
            Self::Uninitialised(calls) => format!(
                "uninitialised memory, allocated by {}, decided something; RAM is arbitrary at power-on, \
                 so this is the likely cause of a wrong result",
                line(calls)
            ),
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::StackInStatics { .. } | Self::StackInHeap { .. } => USE_LESS_RAM,
            Self::TaskStackOverflow { .. } => {
                "give the task a larger stack, with room for an interrupt handler on top of its deepest call"
            }
            Self::NullWrite { .. } | Self::NullObjectCall => {
                "set the pointer before it is used, and check what malloc and new return"
            }
            Self::NullCall { .. } => {
                "set the pointer before it is called, or test it; to restart on purpose, use the watchdog"
            }
            Self::NullReturn => "look for a store past a local array, or for a task's function that returns",
            Self::VariableOverflow { .. } | Self::BlockOverflow { .. } | Self::FrameOverflow { .. } => {
                CHECK_THE_INDEX
            }
            Self::UseAfterFree { .. } => {
                "keep no pointer into freed memory; one from c_str() lasts only until its String changes or ends"
            }
            Self::DoubleFree(_) | Self::InvalidFree { .. } => {
                "free only what malloc or new returned, and only once; a copied object shares its pointers"
            }
            Self::OutOfMemory { .. } => {
                "free what is no longer needed, and do not let a String grow without end"
            }
            Self::TooLarge { .. } => "ask for less, or check the result: it is a null pointer",
            Self::Uninitialised(_) => "write it first: use calloc or memset, or give each member a value",
        }
    }
}

/// The lines that hold the most of the heap.
fn holders(held: &[Block], line: &dyn Fn(&[u32]) -> String) -> String {
    let mut held: Vec<&Block> = held.iter().collect();
    held.sort_by_key(|block| &block.allocated);
    let mut lines: Vec<(String, usize, usize)> = Vec::new();
    for blocks in held.chunk_by(|a, b| a.allocated == b.allocated) {
        let (place, bytes) = (line(&blocks[0].allocated), blocks.iter().map(|block| block.range.len()).sum());
        match lines.iter_mut().find(|(known, ..)| *known == place) {
            Some((_, known_bytes, count)) => {
                (*known_bytes, *count) = (*known_bytes + bytes, *count + blocks.len())
            }
            None => lines.push((place, bytes, blocks.len())),
        }
    }
    lines.sort_by_key(|&(_, bytes, _)| std::cmp::Reverse(bytes));
    let words = lines.iter().take(MAX_HOLDERS).map(|(place, bytes, count)| {
        format!("{place} holds {bytes} bytes in {count} block{}", if *count == 1 { "" } else { "s" })
    });
    words.collect::<Vec<_>>().join("; ")
}
