/// What checker pods report, on any replica. report.h reads a body, the pure judge.h says whether it counts, and
/// reports.h holds each until it is stored.
