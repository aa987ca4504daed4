package io.headrace.internal.net;

/** All that a remote client needs. */
public record Credentials(Address address, Token token) {
    public static Credentials parse(String address, String token) {
        return new Credentials(Address.parse(address), Token.parse(token));
    }
}
