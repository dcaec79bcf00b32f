// One function for each way of finding a caller. NAME_body and NAME_return label places inside NAME.

#define FUNCTION(name, code) ".type " name ", @function\n" name ":\n" code "\n.size " name ", . - " name "\n"
#define WITH_RULES(name, code) FUNCTION(name, ".cfi_startproc\n" code "\n.cfi_endproc")

// clang-format off
__asm__(
    ".text\n"
    WITH_RULES("root", ".cfi_undefined rip; call *%rax; root_return: hlt")
    WITH_RULES("by_stack", "sub $24, %rsp; .cfi_def_cfa_offset 32;"
                           "by_stack_body: call *%rax; by_stack_return: .cfi_remember_state;"
                           "add $24, %rsp; .cfi_def_cfa_offset 8; by_stack_exit: ret;"
                           ".cfi_restore_state; by_stack_late: hlt")
    WITH_RULES("by_frame", "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16;"
                           "mov %rsp, %rbp; .cfi_def_cfa_register rbp; call *%rax; by_frame_return: hlt")
    WITH_RULES("by_rbx", ".cfi_def_cfa rbx, 16; call *%rax; by_rbx_return: hlt")
    // DW_CFA_def_cfa_expression: rsp + 16.
    WITH_RULES("by_expression", ".cfi_escape 0x0f, 2, 0x77, 16; call *%rax; by_expression_return: hlt")
    // An expression that skips back to its own start.
    WITH_RULES("endless", ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; hlt")
    WITH_RULES("from_signal", ".cfi_signal_frame; nop; from_signal_return: hlt")
    WITH_RULES("calls_bare", "call bare; calls_bare_return: hlt; not_a_return: hlt")
    FUNCTION("bare", "sub $16, %rsp; bare_body: hlt")
    // As in OpenSSL, the frame's address is *(rsp - 8) + 8.
    WITH_RULES("by_red_zone", ".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8; hlt")
    WITH_RULES("calls_red", "call by_red_zone; calls_red_return: hlt")

    FUNCTION("__libc_plain", FUNCTION("plain", FUNCTION("plain_as_well", ".fill 16, 1, 0x90")))
    // A function that has unwind data and, as after stripping, no symbol.
    ".cfi_startproc; .fill 16, 1, 0x90; .cfi_endproc\n"
    ".fill 16, 1, 0x90\n"
    "sizeless: .cfi_startproc; .fill 16, 1, 0x90; .cfi_endproc\n"
    ".fill 16, 1, 0x90\n");
// clang-format on
