#include "fiber.h"

#include <algorithm>

#include "pages.h"
#include "runtime.h"

// A context is a stack pointer, with the callee-saved registers stored at it.
asm(R"(
  .pushsection .text
  .p2align 4
  .globl hornbeam_emulator_switch_context
  .hidden hornbeam_emulator_switch_context
  .type hornbeam_emulator_switch_context, %function
hornbeam_emulator_switch_context:
)"
#if defined(__x86_64__)
    R"(
  pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
)"
#elif defined(__aarch64__)
    R"(
  sub sp, sp, #160
  stp x29, x30, [sp];      stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]
  stp x23, x24, [sp, #48]; stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]
  stp d8, d9, [sp, #96];   stp d10, d11, [sp, #112]
  stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  ldp x29, x30, [sp];      ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]
  ldp x23, x24, [sp, #48]; ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]
  ldp d8, d9, [sp, #96];   ldp d10, d11, [sp, #112]
  ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]
  add sp, sp, #160
)"
#else
#error "The CUDA emulator runs on x86-64 and ARM64 only."
#endif
    R"(
  ret
  .size hornbeam_emulator_switch_context, . - hornbeam_emulator_switch_context
  .popsection
)");

namespace hornbeam::emulator {
namespace {

#if defined(__x86_64__)
// Six registers, the address to return to, and a null return address for `entry` itself.
constexpr int kContextWords = 8;
constexpr int kEntryWord = 6;
#else
constexpr int kContextWords = 20;
constexpr int kEntryWord = 1;
#endif

constexpr std::size_t kSlotBytes = kGranuleBytes + kStackBytes;  // A guard, then the stack.

constexpr std::size_t kAllSlotsBytes = kMaxBlockThreads * kSlotBytes;

const ZeroPages* slots = nullptr;

const ZeroPages* map_slots() {
  const auto* pages = new ZeroPages(kAllSlotsBytes, false);
  for (unsigned index = 0; index < kMaxBlockThreads; ++index) {
    set_accessible(pages->data() + index * kSlotBytes + kGranuleBytes, kStackBytes, true);
  }
  return pages;
}

}  // namespace

std::byte* fiber_stack(unsigned index) {
  if (slots == nullptr) slots = map_slots();
  return slots->data() + index * kSlotBytes + kGranuleBytes;
}

bool is_on_fiber_stack(const void* address) {
  return slots != nullptr && offset_from(slots->data(), address) < kAllSlotsBytes;
}

void* make_context(unsigned stack_index, void (*entry)()) {
  // Staggered, or the busy ends of all the stacks would compete for the same cache sets.
  const std::size_t stagger = stack_index * std::size_t{4096 + 320} % kGranuleBytes;
  std::byte* top = fiber_stack(stack_index) + kStackBytes - stagger;
  void** context = reinterpret_cast<void**>(top) - kContextWords;
  std::fill_n(context, kContextWords, nullptr);
  context[kEntryWord] = reinterpret_cast<void*>(entry);
  return context;
}

}  // namespace hornbeam::emulator
