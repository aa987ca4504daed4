package io.headrace.cli.console;

import java.text.MessageFormat;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/** Prints what the engine logs through {@link System.Logger}, one line a message. The JDK finds it as a service. */
public final class StandardErrorLoggers extends System.LoggerFinder {
    @Override
    public System.Logger getLogger(String name, Module module) {
        return new Printer(name);
    }

    private record Printer(String name) implements System.Logger {
        @Override
        public String getName() {
            return name;
        }

        @Override
        public boolean isLoggable(Level level) {
            // The Parquet reader tells how it will decode.
            Level least = name.startsWith("dev.hardwood.") ? Level.WARNING : Level.INFO;
            return level != Level.OFF && level.getSeverity() >= least.getSeverity();
        }

        @Override
        public void log(Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable thrown) {
            print(level, thrown == null ? message : message + ": " + thrown);
        }

        @Override
        public void log(Level level, @Nullable ResourceBundle bundle, String format, Object @Nullable ... values) {
            print(level, values == null || values.length == 0 ? format : MessageFormat.format(format, values));
        }

        private void print(Level level, String message) {
            if (level == Level.WARNING) {
                Console.warning(message);
            } else if (isLoggable(level)) {
                Console.error(message);
            }
        }
    }
}
