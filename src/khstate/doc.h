/// The KuberhealthyState, in which a khcheck or a khjob keeps its claim and its result, and the khstate reaper, which
/// deletes those whose khcheck or khjob is gone.
