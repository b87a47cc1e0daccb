/** The numbers that the DWARF standard and its common extensions assign. */

export const Tag = {
  array_type: 0x01, class_type: 0x02, enumeration_type: 0x04, formal_parameter: 0x05, imported_declaration: 0x08,
  label: 0x0a, lexical_block: 0x0b, member: 0x0d, pointer_type: 0x0f, reference_type: 0x10, compile_unit: 0x11,
  structure_type: 0x13, subroutine_type: 0x15, typedef: 0x16, union_type: 0x17, unspecified_parameters: 0x18,
  variant: 0x19, inheritance: 0x1c, inlined_subroutine: 0x1d, ptr_to_member_type: 0x1f, subrange_type: 0x21, base_type: 0x24,
  const_type: 0x26, enumerator: 0x28, friend: 0x2a, subprogram: 0x2e, template_type_parameter: 0x2f,
  template_value_parameter: 0x30, variant_part: 0x33, variable: 0x34, volatile_type: 0x35, restrict_type: 0x37, namespace: 0x39,
  imported_module: 0x3a, unspecified_type: 0x3b, rvalue_reference_type: 0x42, template_alias: 0x43, atomic_type: 0x47,
  call_site: 0x48, call_site_parameter: 0x49, GNU_template_template_param: 0x4106, GNU_template_parameter_pack: 0x4107,
  GNU_call_site: 0x4109, GNU_call_site_parameter: 0x410a,
} as const;

export const At = {
  location: 0x02, name: 0x03, byte_size: 0x0b, bit_size: 0x0d, stmt_list: 0x10, low_pc: 0x11, high_pc: 0x12,
  language: 0x13, discr: 0x15, discr_value: 0x16, import: 0x18, comp_dir: 0x1b, const_value: 0x1c, containing_type: 0x1d, default_value: 0x1e,
  inline: 0x20, producer: 0x25, prototyped: 0x27, abstract_origin: 0x31, accessibility: 0x32, address_class: 0x33,
  artificial: 0x34, calling_convention: 0x36, count: 0x37, data_member_location: 0x38, decl_column: 0x39,
  decl_file: 0x3a, decl_line: 0x3b, declaration: 0x3c, encoding: 0x3e, external: 0x3f, friend: 0x41,
  specification: 0x47, type: 0x49, virtuality: 0x4c, vtable_elem_location: 0x4d, ranges: 0x55, call_file: 0x58,
  call_line: 0x59, explicit: 0x63, object_pointer: 0x64, main_subprogram: 0x6a, data_bit_offset: 0x6b,
  enum_class: 0x6d, linkage_name: 0x6e, str_offsets_base: 0x72, addr_base: 0x73, rnglists_base: 0x74, reference: 0x77,
  rvalue_reference: 0x78, call_origin: 0x7f, noreturn: 0x87, alignment: 0x88, export_symbols: 0x89, deleted: 0x8a,
  loclists_base: 0x8c, GNU_vector: 0x2107, GNU_template_name: 0x2110,
} as const;

export const Form = {
  addr: 0x01, block2: 0x03, block4: 0x04, data2: 0x05, data4: 0x06, data8: 0x07, string: 0x08, block: 0x09,
  block1: 0x0a, data1: 0x0b, flag: 0x0c, sdata: 0x0d, strp: 0x0e, udata: 0x0f, ref4: 0x13, sec_offset: 0x17,
  exprloc: 0x18, flag_present: 0x19, strx: 0x1a, addrx: 0x1b, data16: 0x1e, line_strp: 0x1f, implicit_const: 0x21,
  loclistx: 0x22, rnglistx: 0x23, strx1: 0x25, strx2: 0x26, strx3: 0x27, strx4: 0x28,
} as const;

export const Op = {
  addr: 0x03, deref: 0x06, const4u: 0x0c, const8u: 0x0e, constu: 0x10, dup: 0x12, minus: 0x1c, plus: 0x22, bra: 0x28,
  skip: 0x2f, implicit_value: 0x9e, stack_value: 0x9f, addrx: 0xa1, entry_value: 0xa3, convert: 0xa8,
  GNU_push_tls_address: 0xe0, GNU_entry_value: 0xf3,
} as const;

export const Encoding = {
  address: 1, boolean: 2, complex_float: 3, float: 4, signed: 5, signed_char: 6, unsigned: 7, unsigned_char: 8,
  signed_fixed: 13, unsigned_fixed: 14, UTF: 16, lo_user: 128,
} as const;

export const Language = {
  C89: 0x01, C: 0x02, C_plus_plus: 0x04, C99: 0x0c, C_plus_plus_03: 0x19, C_plus_plus_11: 0x1a, Rust: 0x1c, C11: 0x1d,
  C_plus_plus_14: 0x21, C_plus_plus_17: 0x2a, C_plus_plus_20: 0x2b, C17: 0x2c,
} as const;

export const Convention = {
  normal: 0x01, pass_by_reference: 0x04, pass_by_value: 0x05, BORLAND_stdcall: 0xb1, BORLAND_pascal: 0xb2,
  BORLAND_msfastcall: 0xb3, BORLAND_thiscall: 0xb5, LLVM_vectorcall: 0xc0, LLVM_Win64: 0xc1, LLVM_X86_64SysV: 0xc2,
  LLVM_AAPCS: 0xc3, LLVM_AAPCS_VFP: 0xc4, LLVM_Swift: 0xc8, LLVM_PreserveMost: 0xc9, LLVM_PreserveAll: 0xca,
  LLVM_X86RegCall: 0xcb,
} as const;

/** The kinds of entry that LLVM writes in the range and location lists of DWARF 5. */
export const ListEntry = { end: 0, baseIndex: 1, startIndexLength: 3, offsetPair: 4 } as const;

export const LineOp = {
  extended: 0, copy: 1, advancePc: 2, advanceLine: 3, setFile: 4, setColumn: 5, negateStatement: 6, basicBlock: 7,
  constAddPc: 8, fixedAdvancePc: 9, prologueEnd: 10, epilogueBegin: 11, setIsa: 12,
} as const;

export const ExtendedLineOp = { endSequence: 1, setAddress: 2, setDiscriminator: 4 } as const;
