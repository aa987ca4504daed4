package io.headrace.cli.export;

import io.headrace.cli.page.Page;
import java.io.IOException;

/** Writes samples in one format, and leaves its file open. */
interface Output {
    /** Returns false if the page's types are not those that the file was begun with, and must be. */
    boolean write(Page page) throws IOException;

    void finish() throws IOException;
}
