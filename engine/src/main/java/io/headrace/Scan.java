package io.headrace;

import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Manifest;
import io.headrace.internal.client.ScanCursor;
import io.headrace.internal.client.Utf8;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The live samples, oldest first, in pages. It consumes nothing and counts as no delivery. A sample that stays live is
 * seen once, and one that is put meanwhile may not be. Asking for the next page closes the last, and so does closing this.
 *
 * {@snippet :
 * try (Scan scan = client.scan("prompt").lacking("reward")) {
 *     for (Samples page : scan) {
 *         System.out.println(page.column("prompt").texts());
 *     }
 * }
 * }
 */
public final class Scan implements Iterable<Samples>, AutoCloseable {
    private final Attachment attachment;
    private final List<String> fields;
    private @Nullable String partition;
    private List<String> lacking = List.of();
    private @Nullable Samples page;

    Scan(Attachment attachment, List<String> fields) {
        this.attachment = attachment;
        this.fields = fields;
    }

    /** Keeps the samples of this partition. */
    public Scan partition(String name) {
        partition = Utf8.check("a partition's name", name);
        return this;
    }

    /** Keeps the samples that lack any of these fields. */
    public Scan lacking(String... names) {
        lacking = List.of(names);
        return this;
    }

    /** Begins again from the oldest. */
    @Override
    public Iterator<Samples> iterator() {
        close();
        ScanCursor cursor = new ScanCursor(attachment, fields, partition, lacking);
        return new Iterator<>() {
            private boolean isHandedOut = true;

            @Override
            public boolean hasNext() {
                if (isHandedOut) {
                    close();
                    Manifest next = cursor.next();
                    page = next == null ? null : new Samples(next);
                    isHandedOut = false;
                }
                return page != null;
            }

            @Override
            public Samples next() {
                if (!hasNext()) {
                    throw new NoSuchElementException("the scan has ended");
                }
                isHandedOut = true;
                return Objects.requireNonNull(page);
            }
        };
    }

    @Override
    public void close() {
        if (page != null) {
            page.close();
            page = null;
        }
    }
}
