/// Outgoing requests. All code uses the interface in client.h, and rest_client.cpp implements it with cpprestsdk, with
/// TLS, proxies and a limit on each answer. send_once.cpp makes the requests of webhooks, with Boost.Beast.
