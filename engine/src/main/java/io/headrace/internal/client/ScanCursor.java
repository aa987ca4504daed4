package io.headrace.internal.client;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.IdRuns;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One pass over the samples that were live when it began: it lists and sorts them, and then gets a page at a time. */
public final class ScanCursor {
    private record Run(long birth, long firstId, int count) {}

    private final Attachment attachment;
    private final List<String> fields;
    private final List<String> lacking;
    private final List<Run> runs = new ArrayList<>();
    private final IdRuns asked = new IdRuns();
    private int run;
    private int passedInRun;

    public ScanCursor(Attachment attachment, List<String> fields, @Nullable String partition, List<String> lacking) {
        this.attachment = attachment;
        this.fields = Attachment.requireFieldNames(fields);
        this.lacking = Attachment.requireFieldNames(lacking);
        for (int slot = 0; slot >= 0; ) {
            slot = list(slot, partition);
        }
        runs.sort(Comparator.comparingLong(Run::birth).thenComparingLong(Run::firstId));
        if (runs.isEmpty()) {
            getPage().release(); // So that a misspelled field is refused even now.
        }
    }

    private int list(int firstSlot, @Nullable String partition) {
        return attachment.call(
                CommandLayout.LIST | (partition == null ? 0 : CommandLayout.HAS_PARTITION),
                out -> Attachment.putTexts(
                        partition == null
                                ? out.putInt(firstSlot)
                                : out.putInt(firstSlot).putText(partition),
                        lacking),
                reply -> {
                    int next = reply.getInt();
                    while (!reply.isAtEnd()) {
                        runs.add(new Run(reply.getLong(), reply.getLong(), reply.getInt()));
                    }
                    return next;
                });
    }

    /** Null at the end. A page is never empty. */
    public @Nullable Manifest next() {
        while (run < runs.size()) {
            Manifest page = getPage();
            passedInRun += (int) page.facts().getLong(BatchFact.PASSED, 0);
            while (run < runs.size() && passedInRun >= runs.get(run).count) {
                passedInRun -= runs.get(run++).count;
            }
            if (page.rows() > 0) {
                return page;
            }
            page.release();
        }
        return null;
    }

    private Manifest getPage() {
        asked.clear();
        for (int i = run, passed = passedInRun;
                i < runs.size() && asked.rows() < CommandLayout.PAGE_ROWS;
                i++, passed = 0) {
            asked.add(
                    runs.get(i).firstId + passed,
                    Math.min(runs.get(i).count - passed, CommandLayout.PAGE_ROWS - asked.rows()));
        }
        return attachment.get(CommandLayout.PAGE, asked, fields, out -> Attachment.putTexts(out, lacking));
    }
}
