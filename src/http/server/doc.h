/// An HTTP/1.1 server, plain or TLS, that holds its limits whatever peers send. server.h starts one, and handler.h has
/// the requests and responses of its routes.
