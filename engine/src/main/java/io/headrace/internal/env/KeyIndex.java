package io.headrace.internal.env;

/** Keys to ids. It is private to one host, whose successor builds another from the tables. */
public interface KeyIndex {
    /** The id, or -1. */
    long get(byte[] key);

    void put(byte[] key, long id);

    void remove(byte[] key);
}
