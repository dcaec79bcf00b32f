# Turns the staged tree into what Debian expects of a package.

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(COPY_FILE ${share}/doc/nfr/LICENSE ${share}/doc/nfr/copyright)
execute_process(COMMAND gzip -9n ${share}/man/man1/nfr.1 COMMAND_ERROR_IS_FATAL ANY)
