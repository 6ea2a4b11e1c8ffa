//! Trace files, VCD and capture import.

pub mod capture;
mod event_line;
mod header;
mod reader;
mod reorder;
mod serial_lines;
mod vcd_writer;
mod writer;

pub use header::Header;
pub use reader::TraceReader;
pub use vcd_writer::VcdWriter;
pub use writer::TraceWriter;
