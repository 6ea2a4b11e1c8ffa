//! Scenario files: steps, expectations and reports.
