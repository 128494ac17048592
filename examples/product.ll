; clang-22 --target=wasm32-loopwright-unknown -O3 -msimd128 -ffp-contract=off -g -fdebug-compilation-dir=. -fno-discard-value-names -fno-ident -Xclang -disable-llvm-passes -S -emit-llvm examples/product.c -o -
; ModuleID = 'examples/product.c'
source_filename = "examples/product.c"
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-loopwright-unknown"

; Function Attrs: nounwind
define hidden void @product(i32 noundef %n, i32 noundef %m, i32 noundef %p, ptr noundef %c, ptr noundef %a, ptr noundef %b) #0 !dbg !9 {
entry:
  %n.addr = alloca i32, align 4
  %m.addr = alloca i32, align 4
  %p.addr = alloca i32, align 4
  %c.addr = alloca ptr, align 4
  %a.addr = alloca ptr, align 4
  %b.addr = alloca ptr, align 4
  %i = alloca i32, align 4
  %cleanup.dest.slot = alloca i32, align 4
  %j = alloca i32, align 4
  %sum = alloca double, align 8
  %k = alloca i32, align 4
  store i32 %n, ptr %n.addr, align 4, !tbaa !5
    #dbg_declare(ptr %n.addr, !18, !DIExpression(), !34)
  store i32 %m, ptr %m.addr, align 4, !tbaa !5
    #dbg_declare(ptr %m.addr, !19, !DIExpression(), !35)
  store i32 %p, ptr %p.addr, align 4, !tbaa !5
    #dbg_declare(ptr %p.addr, !20, !DIExpression(), !36)
  store ptr %c, ptr %c.addr, align 4, !tbaa !37
    #dbg_declare(ptr %c.addr, !21, !DIExpression(), !40)
  store ptr %a, ptr %a.addr, align 4, !tbaa !37
    #dbg_declare(ptr %a.addr, !22, !DIExpression(), !41)
  store ptr %b, ptr %b.addr, align 4, !tbaa !37
    #dbg_declare(ptr %b.addr, !23, !DIExpression(), !42)
  call void @llvm.lifetime.start.p0(ptr %i) #2, !dbg !43
    #dbg_declare(ptr %i, !24, !DIExpression(), !44)
  store i32 0, ptr %i, align 4, !dbg !45, !tbaa !5
  br label %for.cond, !dbg !43

for.cond:                                         ; preds = %for.inc20, %entry
  %0 = load i32, ptr %i, align 4, !dbg !46, !tbaa !5
  %1 = load i32, ptr %n.addr, align 4, !dbg !47, !tbaa !5
  %cmp = icmp slt i32 %0, %1, !dbg !48
  br i1 %cmp, label %for.body, label %for.cond.cleanup, !dbg !49

for.cond.cleanup:                                 ; preds = %for.cond
  store i32 2, ptr %cleanup.dest.slot, align 4
  call void @llvm.lifetime.end.p0(ptr %i) #2, !dbg !50
  br label %for.end22

for.body:                                         ; preds = %for.cond
  call void @llvm.lifetime.start.p0(ptr %j) #2, !dbg !51
    #dbg_declare(ptr %j, !26, !DIExpression(), !52)
  store i32 0, ptr %j, align 4, !dbg !53, !tbaa !5
  br label %for.cond1, !dbg !51

for.cond1:                                        ; preds = %for.inc17, %for.body
  %2 = load i32, ptr %j, align 4, !dbg !54, !tbaa !5
  %3 = load i32, ptr %m.addr, align 4, !dbg !55, !tbaa !5
  %cmp2 = icmp slt i32 %2, %3, !dbg !56
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3, !dbg !57

for.cond.cleanup3:                                ; preds = %for.cond1
  store i32 5, ptr %cleanup.dest.slot, align 4
  call void @llvm.lifetime.end.p0(ptr %j) #2, !dbg !58
  br label %for.end19

for.body4:                                        ; preds = %for.cond1
  call void @llvm.lifetime.start.p0(ptr %sum) #2, !dbg !59
    #dbg_declare(ptr %sum, !29, !DIExpression(), !60)
  store double 0.000000e+00, ptr %sum, align 8, !dbg !61, !tbaa !62
  call void @llvm.lifetime.start.p0(ptr %k) #2, !dbg !64
    #dbg_declare(ptr %k, !32, !DIExpression(), !65)
  store i32 0, ptr %k, align 4, !dbg !66, !tbaa !5
  br label %for.cond5, !dbg !64

for.cond5:                                        ; preds = %for.inc, %for.body4
  %4 = load i32, ptr %k, align 4, !dbg !67, !tbaa !5
  %5 = load i32, ptr %p.addr, align 4, !dbg !69, !tbaa !5
  %cmp6 = icmp slt i32 %4, %5, !dbg !70
  br i1 %cmp6, label %for.body8, label %for.cond.cleanup7, !dbg !71

for.cond.cleanup7:                                ; preds = %for.cond5
  store i32 8, ptr %cleanup.dest.slot, align 4
  call void @llvm.lifetime.end.p0(ptr %k) #2, !dbg !72
  br label %for.end

for.body8:                                        ; preds = %for.cond5
  %6 = load ptr, ptr %a.addr, align 4, !dbg !73, !tbaa !37
  %7 = load i32, ptr %i, align 4, !dbg !74, !tbaa !5
  %8 = load i32, ptr %p.addr, align 4, !dbg !75, !tbaa !5
  %mul = mul nsw i32 %7, %8, !dbg !76
  %9 = load i32, ptr %k, align 4, !dbg !77, !tbaa !5
  %add = add nsw i32 %mul, %9, !dbg !78
  %arrayidx = getelementptr inbounds double, ptr %6, i32 %add, !dbg !73
  %10 = load double, ptr %arrayidx, align 8, !dbg !73, !tbaa !62
  %11 = load ptr, ptr %b.addr, align 4, !dbg !79, !tbaa !37
  %12 = load i32, ptr %k, align 4, !dbg !80, !tbaa !5
  %13 = load i32, ptr %m.addr, align 4, !dbg !81, !tbaa !5
  %mul9 = mul nsw i32 %12, %13, !dbg !82
  %14 = load i32, ptr %j, align 4, !dbg !83, !tbaa !5
  %add10 = add nsw i32 %mul9, %14, !dbg !84
  %arrayidx11 = getelementptr inbounds double, ptr %11, i32 %add10, !dbg !79
  %15 = load double, ptr %arrayidx11, align 8, !dbg !79, !tbaa !62
  %mul12 = fmul double %10, %15, !dbg !85
  %16 = load double, ptr %sum, align 8, !dbg !86, !tbaa !62
  %add13 = fadd double %16, %mul12, !dbg !87
  store double %add13, ptr %sum, align 8, !dbg !88, !tbaa !62
  br label %for.inc, !dbg !89

for.inc:                                          ; preds = %for.body8
  %17 = load i32, ptr %k, align 4, !dbg !90, !tbaa !5
  %inc = add nsw i32 %17, 1, !dbg !91
  store i32 %inc, ptr %k, align 4, !dbg !92, !tbaa !5
  br label %for.cond5, !dbg !72, !llvm.loop !93

for.end:                                          ; preds = %for.cond.cleanup7
  %18 = load double, ptr %sum, align 8, !dbg !97, !tbaa !62
  %19 = load ptr, ptr %c.addr, align 4, !dbg !98, !tbaa !37
  %20 = load i32, ptr %i, align 4, !dbg !99, !tbaa !5
  %21 = load i32, ptr %m.addr, align 4, !dbg !100, !tbaa !5
  %mul14 = mul nsw i32 %20, %21, !dbg !101
  %22 = load i32, ptr %j, align 4, !dbg !102, !tbaa !5
  %add15 = add nsw i32 %mul14, %22, !dbg !103
  %arrayidx16 = getelementptr inbounds double, ptr %19, i32 %add15, !dbg !98
  store double %18, ptr %arrayidx16, align 8, !dbg !104, !tbaa !62
  call void @llvm.lifetime.end.p0(ptr %sum) #2, !dbg !105
  br label %for.inc17, !dbg !106

for.inc17:                                        ; preds = %for.end
  %23 = load i32, ptr %j, align 4, !dbg !107, !tbaa !5
  %inc18 = add nsw i32 %23, 1, !dbg !108
  store i32 %inc18, ptr %j, align 4, !dbg !109, !tbaa !5
  br label %for.cond1, !dbg !58, !llvm.loop !110

for.end19:                                        ; preds = %for.cond.cleanup3
  br label %for.inc20, !dbg !113

for.inc20:                                        ; preds = %for.end19
  %24 = load i32, ptr %i, align 4, !dbg !114, !tbaa !5
  %inc21 = add nsw i32 %24, 1, !dbg !115
  store i32 %inc21, ptr %i, align 4, !dbg !116, !tbaa !5
  br label %for.cond, !dbg !50, !llvm.loop !117

for.end22:                                        ; preds = %for.cond.cleanup
  ret void, !dbg !120
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

attributes #0 = { nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic" "target-features"="+bulk-memory,+bulk-memory-opt,+call-indirect-overlong,+multivalue,+mutable-globals,+nontrapping-fptoint,+reference-types,+sign-ext,+simd128" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4}
!llvm.errno.tbaa = !{!5}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "examples/product.c", directory: ".")
!2 = !{i32 7, !"Dwarf Version", i32 4}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = distinct !DISubprogram(name: "product", scope: !1, file: !1, line: 2, type: !10, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !17, keyInstructions: true)
!10 = !DISubroutineType(types: !11)
!11 = !{null, !12, !12, !12, !13, !15, !15}
!12 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!13 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !14, size: 32)
!14 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !16, size: 32)
!16 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !14)
!17 = !{!18, !19, !20, !21, !22, !23, !24, !26, !29, !32}
!18 = !DILocalVariable(name: "n", arg: 1, scope: !9, file: !1, line: 2, type: !12)
!19 = !DILocalVariable(name: "m", arg: 2, scope: !9, file: !1, line: 2, type: !12)
!20 = !DILocalVariable(name: "p", arg: 3, scope: !9, file: !1, line: 2, type: !12)
!21 = !DILocalVariable(name: "c", arg: 4, scope: !9, file: !1, line: 2, type: !13)
!22 = !DILocalVariable(name: "a", arg: 5, scope: !9, file: !1, line: 2, type: !15)
!23 = !DILocalVariable(name: "b", arg: 6, scope: !9, file: !1, line: 2, type: !15)
!24 = !DILocalVariable(name: "i", scope: !25, file: !1, line: 3, type: !12)
!25 = distinct !DILexicalBlock(scope: !9, file: !1, line: 3, column: 3)
!26 = !DILocalVariable(name: "j", scope: !27, file: !1, line: 4, type: !12)
!27 = distinct !DILexicalBlock(scope: !28, file: !1, line: 4, column: 5)
!28 = distinct !DILexicalBlock(scope: !25, file: !1, line: 3, column: 3)
!29 = !DILocalVariable(name: "sum", scope: !30, file: !1, line: 5, type: !14)
!30 = distinct !DILexicalBlock(scope: !31, file: !1, line: 4, column: 33)
!31 = distinct !DILexicalBlock(scope: !27, file: !1, line: 4, column: 5)
!32 = !DILocalVariable(name: "k", scope: !33, file: !1, line: 6, type: !12)
!33 = distinct !DILexicalBlock(scope: !30, file: !1, line: 6, column: 7)
!34 = !DILocation(line: 2, column: 18, scope: !9)
!35 = !DILocation(line: 2, column: 25, scope: !9)
!36 = !DILocation(line: 2, column: 32, scope: !9)
!37 = !{!38, !38, i64 0}
!38 = !{!"p1 double", !39, i64 0}
!39 = !{!"any pointer", !7, i64 0}
!40 = !DILocation(line: 2, column: 43, scope: !9)
!41 = !DILocation(line: 2, column: 60, scope: !9)
!42 = !DILocation(line: 2, column: 77, scope: !9)
!43 = !DILocation(line: 3, column: 8, scope: !25)
!44 = !DILocation(line: 3, column: 12, scope: !25)
!45 = !DILocation(line: 3, column: 12, scope: !25, atomGroup: 1, atomRank: 1)
!46 = !DILocation(line: 3, column: 19, scope: !28)
!47 = !DILocation(line: 3, column: 23, scope: !28)
!48 = !DILocation(line: 3, column: 21, scope: !28, atomGroup: 2, atomRank: 1)
!49 = !DILocation(line: 3, column: 3, scope: !25, atomGroup: 3, atomRank: 1)
!50 = !DILocation(line: 3, column: 3, scope: !28)
!51 = !DILocation(line: 4, column: 10, scope: !27)
!52 = !DILocation(line: 4, column: 14, scope: !27)
!53 = !DILocation(line: 4, column: 14, scope: !27, atomGroup: 4, atomRank: 1)
!54 = !DILocation(line: 4, column: 21, scope: !31)
!55 = !DILocation(line: 4, column: 25, scope: !31)
!56 = !DILocation(line: 4, column: 23, scope: !31, atomGroup: 5, atomRank: 1)
!57 = !DILocation(line: 4, column: 5, scope: !27, atomGroup: 6, atomRank: 1)
!58 = !DILocation(line: 4, column: 5, scope: !31)
!59 = !DILocation(line: 5, column: 7, scope: !30)
!60 = !DILocation(line: 5, column: 14, scope: !30)
!61 = !DILocation(line: 5, column: 14, scope: !30, atomGroup: 7, atomRank: 1)
!62 = !{!63, !63, i64 0}
!63 = !{!"double", !7, i64 0}
!64 = !DILocation(line: 6, column: 12, scope: !33)
!65 = !DILocation(line: 6, column: 16, scope: !33)
!66 = !DILocation(line: 6, column: 16, scope: !33, atomGroup: 8, atomRank: 1)
!67 = !DILocation(line: 6, column: 23, scope: !68)
!68 = distinct !DILexicalBlock(scope: !33, file: !1, line: 6, column: 7)
!69 = !DILocation(line: 6, column: 27, scope: !68)
!70 = !DILocation(line: 6, column: 25, scope: !68, atomGroup: 9, atomRank: 1)
!71 = !DILocation(line: 6, column: 7, scope: !33, atomGroup: 10, atomRank: 1)
!72 = !DILocation(line: 6, column: 7, scope: !68)
!73 = !DILocation(line: 7, column: 16, scope: !68)
!74 = !DILocation(line: 7, column: 18, scope: !68)
!75 = !DILocation(line: 7, column: 22, scope: !68)
!76 = !DILocation(line: 7, column: 20, scope: !68)
!77 = !DILocation(line: 7, column: 26, scope: !68)
!78 = !DILocation(line: 7, column: 24, scope: !68)
!79 = !DILocation(line: 7, column: 31, scope: !68)
!80 = !DILocation(line: 7, column: 33, scope: !68)
!81 = !DILocation(line: 7, column: 37, scope: !68)
!82 = !DILocation(line: 7, column: 35, scope: !68)
!83 = !DILocation(line: 7, column: 41, scope: !68)
!84 = !DILocation(line: 7, column: 39, scope: !68)
!85 = !DILocation(line: 7, column: 29, scope: !68)
!86 = !DILocation(line: 7, column: 13, scope: !68)
!87 = !DILocation(line: 7, column: 13, scope: !68, atomGroup: 11, atomRank: 2)
!88 = !DILocation(line: 7, column: 13, scope: !68, atomGroup: 11, atomRank: 1)
!89 = !DILocation(line: 7, column: 9, scope: !68, atomGroup: 13, atomRank: 1)
!90 = !DILocation(line: 6, column: 31, scope: !68)
!91 = !DILocation(line: 6, column: 31, scope: !68, atomGroup: 12, atomRank: 2)
!92 = !DILocation(line: 6, column: 31, scope: !68, atomGroup: 12, atomRank: 1)
!93 = distinct !{!93, !94, !95, !96}
!94 = !DILocation(line: 6, column: 7, scope: !33)
!95 = !DILocation(line: 7, column: 42, scope: !33)
!96 = !{!"llvm.loop.mustprogress"}
!97 = !DILocation(line: 8, column: 22, scope: !30, atomGroup: 14, atomRank: 2)
!98 = !DILocation(line: 8, column: 7, scope: !30)
!99 = !DILocation(line: 8, column: 9, scope: !30)
!100 = !DILocation(line: 8, column: 13, scope: !30)
!101 = !DILocation(line: 8, column: 11, scope: !30)
!102 = !DILocation(line: 8, column: 17, scope: !30)
!103 = !DILocation(line: 8, column: 15, scope: !30)
!104 = !DILocation(line: 8, column: 20, scope: !30, atomGroup: 14, atomRank: 1)
!105 = !DILocation(line: 9, column: 5, scope: !31)
!106 = !DILocation(line: 9, column: 5, scope: !30, atomGroup: 16, atomRank: 1)
!107 = !DILocation(line: 4, column: 29, scope: !31)
!108 = !DILocation(line: 4, column: 29, scope: !31, atomGroup: 15, atomRank: 2)
!109 = !DILocation(line: 4, column: 29, scope: !31, atomGroup: 15, atomRank: 1)
!110 = distinct !{!110, !111, !112, !96}
!111 = !DILocation(line: 4, column: 5, scope: !27)
!112 = !DILocation(line: 9, column: 5, scope: !27)
!113 = !DILocation(line: 9, column: 5, scope: !27, atomGroup: 18, atomRank: 1)
!114 = !DILocation(line: 3, column: 27, scope: !28)
!115 = !DILocation(line: 3, column: 27, scope: !28, atomGroup: 17, atomRank: 2)
!116 = !DILocation(line: 3, column: 27, scope: !28, atomGroup: 17, atomRank: 1)
!117 = distinct !{!117, !118, !119, !96}
!118 = !DILocation(line: 3, column: 3, scope: !25)
!119 = !DILocation(line: 9, column: 5, scope: !25)
!120 = !DILocation(line: 10, column: 1, scope: !9, atomGroup: 19, atomRank: 1)
