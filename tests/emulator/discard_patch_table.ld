/* The attribute behind __launch_bounds__ also makes a table of kernels, which nothing reads. GCC 12
   leaves dangling entries in it when two files instantiate one kernel, and the link then fails. */
SECTIONS { /DISCARD/ : { *(__patchable_function_entries) } } INSERT AFTER .text;
