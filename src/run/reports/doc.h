/// The reports of checker pods, which any replica takes. report.h parses a body. `RunFinder` finds the run that sent
/// it, `ReportQueue` lets the reports of one run take turns, and `Reports` stores each as the pure judge.h decides.
