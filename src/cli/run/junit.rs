//! The JUnit report.

use super::Report;
use crate::{
    input::{Error, printable, write_file},
    scenario::Verdict,
};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::path::Path;

pub fn write(path: &Path, reports: &[Report]) -> Result<(), Error> {
    let mut suite = TestSuite::new("scenarios");
    suite.add_test_cases(reports.iter().map(case));
    let mut junit = quick_junit::Report::new("hallsim");
    junit.add_test_suite(suite);
    write_file(path, junit.to_string().map_err(|cause| Error::in_file(path, cause))?)
}

fn case(report: &Report) -> TestCase {
    let unsuccessful = |kind, message: &str, description: String| {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_message(printable(message)).set_description(description);
        status
    };
    let status = match &report.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed(failure) => {
            unsuccessful(NonSuccessKind::Failure, failure.message(), failure.to_string())
        }
        Verdict::Invalid(error) => unsuccessful(NonSuccessKind::Error, error.message(), error.to_string()),
    };
    let mut case = TestCase::new(printable(&report.name), status);
    case.set_classname(printable(&report.path.to_string_lossy())).set_time(report.took);
    if !report.findings.is_empty() {
        let lines: Vec<String> =
            report.findings.iter().map(|finding| format!("{}  {finding}", finding.at.stamp())).collect();
        case.set_system_out(printable(&lines.join("\n")));
    }
    case
}
