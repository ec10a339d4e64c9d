/// As client-go's informers: a `Reflector` lists a resource and then watches it, and a `Cache` holds its objects. Every
/// decision and page reads from these.
